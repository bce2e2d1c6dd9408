"""Recognizes the codes whose value labels denote non-response, such as "-9. Refused"."""

import re
from collections.abc import Collection, Mapping

_NON_RESPONSE_PHRASES = (
    r"(answer |r )?refus(ed|al|es?)( (to )?(answer|say|respond))?",
    r"(i )?(do|does|did) ?(no|n'?)t (know|remember|recall)( (or )?refused)?",
    r"(ca(n'?t|nnot)|unable to) (choose|say|answer)",
    r"(i )?(prefer(s|red)?|would rather|rather) not (to )?(say|answer|respond|disclose)",
    r"declined? to (answer|say|state|respond)",
    r"(no|non)[- ]?(answer|response|reply|data|information)( given| provided)?",
    r"did not (answer|respond)",
    r"not (applicable|answered|asked|ascertained|stated|reported|available|in universe)",
    r"(item |schedule )?(inapplicable|not applicable)",
    r"does not apply",
    r"missing( (data|values?))?",
    r"(legitimate |valid )?skip(ped)?( on web)?",
    r"unknown[- ]+(refused|not ascertained|don'?t know)",
    r"dk|dkna|dkref|na|ref|rf|iap|inap|nap|niu",
    r"keine angabe|wei(ß|ss) nicht|(angabe )?verweigert",
    r"no (sabe|contesta|responde|aplica)|ns nc",
    r"ne sai[st] pas|nsp|refus|sans réponse",
)
_PHRASE = "|".join(_NON_RESPONSE_PHRASES)
# Such as "-9. ", "(99) ", "8 = " or "[-1]"
_CODE_PREFIX = r"^[\s(\[]*[-−]?\d+[\s.:=)\]–-]*"
# A label is judged by its first part, so "Don't know/Refused" counts and "Other/Refused" does not.
_PART_SEPARATOR = r"[/,;:(\[]|\s[-–]\s|\sor\s|\.\s"
_ABBREVIATIONS = frozendict(
    {"n/a": "na", "d/k": "dk", "ns/nc": "ns nc", "’": "'", "´": "'", "`": "'"}
)


def is_non_response_label(label: str, code: float = 0) -> bool:
    text = " ".join(re.sub(_CODE_PREFIX, "", label).lower().replace("_", " ").split())
    for abbreviation, replacement in _ABBREVIATIONS.items():
        text = text.replace(abbreviation, replacement)
    first_part = re.split(_PART_SEPARATOR, text.lstrip("([<"))[0].strip(" .)]>!")
    if re.fullmatch(_PHRASE, first_part):
        return True
    # A positive code may be an answer such as "Refused treatment"; a negative one is not.
    return code < 0 and bool(re.search(rf"\b({_PHRASE}|interview|break-?off)\b", text))


def find_non_response_codes(
    labels: Mapping[float, str], observed_codes: Collection[float]
) -> list[float]:
    """Return the `observed_codes` labelled as non-response that lie outside the others' range."""
    # Among country or continent codes, DK is Denmark and NA is North America.
    two_letter_codes = {code for code, label in labels.items() if re.fullmatch("[A-Z]{2}", label)}
    has_country_codes = any(labels[code] not in ("DK", "NA", "RF") for code in two_letter_codes)
    candidates = {
        code
        for code in observed_codes
        if code in labels
        and not (
            has_country_codes
            and code in two_letter_codes
            and 2 * len(two_letter_codes) > len(labels)
        )
        and is_non_response_label(labels[code], code)
    }
    answers = [code for code in observed_codes if code not in candidates]
    if not answers:
        return sorted(candidates)
    lowest, highest = min(answers), max(answers)
    return sorted(code for code in candidates if not lowest <= code <= highest)
