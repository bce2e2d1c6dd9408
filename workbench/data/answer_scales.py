"""The order of common answer scales, such as Strongly disagree … Strongly agree."""

import re
from collections.abc import Sequence

MAX_SCALE_LEVELS = 11
_MIN_SCALE_LEVELS = 3
_MAX_UNOBSERVED_LEVELS = 2


def _parse_ranks(specification: str) -> dict[str, int]:
    """Return each phrase's 1-based rank. `<` separates ranks; `|` separates equal phrases."""
    return {
        phrase.strip(): rank
        for rank, phrases in enumerate(specification.split("<"), 1)
        for phrase in phrases.split("|")
    }


_FIXED_SCALES = (
    "never|none of the time|at no time < almost never|hardly ever|very rarely"
    "< rarely|seldom|a little of the time|not often < occasionally|once in a while"
    "< sometimes|some of the time < about half the time|half the time|about half of the time"
    "< fairly often|quite often < often|frequently|regularly < very often|very frequently"
    "< usually|most of the time|mostly < almost always|nearly always"
    "< always|all of the time|all the time",
    "never < less than once a year < yearly|annually|once a year"
    "< a few times a year|several times a year < less than once a month|less than monthly"
    "< monthly|once a month < a few times a month|several times a month|2 4 times a month"
    "< less than once a week < weekly|once a week"
    "< a few times a week|several times a week|2 3 times a week < 4 6 times a week"
    "< almost daily|almost every day|most days|4 or more times a week"
    "< daily|every day|once a day|daily or almost daily < several times a day",
    "not at all < several days < more than half the days < nearly every day",
    "terrible|very poor|very bad < poor|bad < below average"
    "< fair|average|ok|okay|neutral|acceptable|satisfactory|neither good nor bad"
    "|neither good nor poor < above average < good < very good < excellent < outstanding",
    "not at all|none|none at all|nothing < very little < a little|a little bit|little|not much"
    "|slightly|only a little < some|somewhat < moderately|a moderate amount|a fair amount"
    "< quite a bit|quite a lot < a lot|much < very much|a great deal < extremely|completely",
    "none|absent < minimal < mild < moderate < moderately severe < severe < very severe|extreme",
    "none < very low < low < medium|moderate < high < very high",
    "definitely not|definitely no|definitely would not < probably not|probably no"
    "|probably would not < might or might not|maybe|possibly|unsure|not sure|undecided"
    "< probably|probably yes|probably would < definitely|definitely yes|definitely would",
    "nie < sehr selten < selten < manchmal|gelegentlich < oft|häufig < sehr oft < immer",
    "stimme überhaupt nicht zu|stimme gar nicht zu < stimme nicht zu < stimme eher nicht zu"
    "< weder noch|teils teils|neutral < stimme eher zu < stimme zu"
    "< stimme voll zu|stimme voll und ganz zu",
    "nunca < casi nunca < rara vez|raramente < a veces < a menudo|frecuentemente < casi siempre"
    "< siempre",
    "totalmente en desacuerdo < muy en desacuerdo < en desacuerdo"
    "< ni de acuerdo ni en desacuerdo|neutral < de acuerdo < muy de acuerdo"
    "< totalmente de acuerdo",
    "jamais < rarement < parfois < souvent < très souvent < toujours",
    "pas du tout d'accord < pas d'accord < plutôt pas d'accord"
    "< ni d'accord ni pas d'accord|neutre < plutôt d'accord < d'accord < tout à fait d'accord",
)
_FIXED_SCALE_RANKS = tuple(map(_parse_ranks, _FIXED_SCALES))
# The empty phrase is the rank of a word with no modifier.
_MODIFIER_RANKS = _parse_ranks(
    "not at all < not < not very|not too|not so|not that < slightly|a little|a bit|mildly"
    "< somewhat|tend to|partly|partially < moderately < fairly|pretty|rather|mostly < |quite"
    "< very|strongly|much|highly < extremely|very strongly < completely|totally|entirely"
)
_MODIFIERS = "|".join(sorted(filter(None, _MODIFIER_RANKS), key=len, reverse=True))
_MODIFIED_WORD_PATTERN = re.compile(
    rf"(?:({_MODIFIERS})\b ?)?([a-z]*(?: (?:of |for )?me)?)(?: ({_MODIFIERS}))?"
)
_MIDPOINT_PATTERN = re.compile(
    r"neutral|undecided|unsure|not sure|uncertain|neither( .*)?|mixed|moderate|medium|average"
    r"|(about |stayed )?the same|no change|same|indifferent|middle of the road"
)
_NEGATING_PREFIXES = ("dis", "un", "in", "im", "ir")
_COMMON_ANTONYMS = (("disagree", "agree"), ("dissatisfied", "satisfied"), ("unlikely", "likely"))
_ANTONYMS = (
    *(("oppose", "support"), ("oppose", "favor"), ("oppose", "favour"), ("worse", "better")),
    *(("difficult", "easy"), ("hard", "easy"), ("negative", "positive"), ("low", "high")),
    *(("false", "true"), ("less", "more"), ("liberal", "conservative"), ("bad", "good")),
)


def _normalize_level(level: str) -> str:
    level = re.sub("(?<=[a-z])(?=[A-Z])", " ", level)  # StronglyAgree
    return " ".join(re.sub(r"[-–_/.,]", " ", level.casefold().replace("’", "'")).split())


def find_scale_levels(levels: Sequence[str]) -> tuple[str, ...] | None:
    """Return `levels` from low to high if they form a common answer scale, else None.

    A two-sided scale also gets the unobserved opposite of an observed level, so that scores 1 to
    k are symmetric about its midpoint.
    """
    if not 1 < len(levels) <= MAX_SCALE_LEVELS:
        return None
    phrases = {level: _normalize_level(level) for level in levels}
    if len(levels) >= _MIN_SCALE_LEVELS:
        for phrase_ranks in _FIXED_SCALE_RANKS:
            if all(phrase in phrase_ranks for phrase in phrases.values()):
                return _sort_by_rank({level: phrase_ranks[phrases[level]] for level in levels})
    return _order_modified_words(phrases)


def _sort_by_rank(ranks: dict[str, int]) -> tuple[str, ...] | None:
    """Return None if two levels have equal ranks."""
    is_total_order = len(set(ranks.values())) == len(ranks)
    return tuple(sorted(ranks, key=ranks.__getitem__)) if is_total_order else None


def _order_modified_words(phrases: dict[str, str]) -> tuple[str, ...] | None:
    """Order levels that are a modifier and a word, such as “Very likely”, or a midpoint."""
    ranks, words = {}, {}
    for level, phrase in phrases.items():
        if _MIDPOINT_PATTERN.fullmatch(phrase):
            ranks[level] = 0
        elif phrase and (match := _MODIFIED_WORD_PATTERN.fullmatch(phrase)):
            ranks[level], words[level] = _MODIFIER_RANKS[match[1] or match[3] or ""], match[2]
        else:
            return None
    # The word is implied in “Not at all”; in any other level, its absence is a difference.
    distinct_words = {word for level, word in words.items() if phrases[level] != "not at all"}
    if len(ranks) < _MIN_SCALE_LEVELS and distinct_words != {"agree", "disagree"}:
        return None
    if antonyms := _find_antonyms(distinct_words):
        return _order_two_sided(ranks, words, *antonyms)
    is_one_sided = len(distinct_words) <= 1 and len(words) == len(ranks) >= _MIN_SCALE_LEVELS
    return _sort_by_rank(ranks) if is_one_sided else None


def _find_antonyms(words: set[str]) -> tuple[str, str] | None:
    """Return the (negative, positive) pair that `words` are, or of which only one side occurs."""
    pairs = [(prefix + word, word) for word in words for prefix in _NEGATING_PREFIXES]
    return next((pair for pair in (*_ANTONYMS, *pairs) if set(pair) == words), None) or next(
        (pair for pair in _COMMON_ANTONYMS if words and words < set(pair)), None
    )


def _order_two_sided(
    ranks: dict[str, int], words: dict[str, str], negative: str, positive: str
) -> tuple[str, ...] | None:
    if any(ranks[level] <= _MODIFIER_RANKS["not very"] or not words[level] for level in words):
        # “Not at all likely” starts a one-sided scale, which has no midpoint and no `negative`.
        is_one_sided = len(words) == len(ranks) and negative not in words.values()
        return _sort_by_rank(ranks) if is_one_sided else None
    signed_ranks = {
        level: -rank if words.get(level) == negative else rank for level, rank in ranks.items()
    }
    opposites = {
        _replace_word(level, word, positive if word == negative else negative): -signed_ranks[level]
        for level, word in words.items()
        if -signed_ranks[level] not in signed_ranks.values()
    }
    can_complete = len(opposites) <= _MAX_UNOBSERVED_LEVELS
    return _sort_by_rank(signed_ranks | opposites if can_complete else signed_ranks)


def _replace_word(level: str, word: str, replacement: str) -> str:
    """Replace `word` in `level`, in the same letter case."""

    def match_case(match: re.Match[str]) -> str:
        if match[0].isupper():
            return replacement.upper()
        return replacement.capitalize() if match[0].istitle() else replacement

    return re.sub(word, match_case, level, flags=re.IGNORECASE)
