"""Converts any text to LaTeX source that pdflatex, XeLaTeX and LuaLaTeX compile."""

import re
import unicodedata
from functools import cache

from workbench.errors import format_list
from workbench.export.cells import sanitize_text
from workbench.export.page_layout import estimate_text_width

# \unicodechar{character}{code point} prints the code point on an engine without Unicode fonts.
_FALLBACK_COMMAND = r"\unicodechar"
_FALLBACK_DEFINITION = (
    rf"\ifdefined\Umathchar\providecommand{_FALLBACK_COMMAND}[2]{{#1}}"
    rf"\else\providecommand{_FALLBACK_COMMAND}[2]{{{{\tiny[#2]}}}}\fi"
)
_FALLBACK_WIDTH = 2.4  # em
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_GREEK_CAPITAL_NAMES = (
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma T Upsilon Phi X Psi Omega"
)
_MATH_SYMBOLS = frozendict(
    {
        letter: f"\\{name}" if len(name) > 1 else rf"\mathrm{{{name}}}"
        for letter, name in zip(
            "αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ",
            f"{_GREEK_NAMES} {_GREEK_CAPITAL_NAMES}".split(),
            strict=True,
        )
    }
    | {"−": "-", "<": "<", ">": ">", "|": "|", "′": "{}'", "ŷ": r"\hat y"}
    | {"×": r"\times", "≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "±": r"\pm"}
    | {"√": r"\surd", "∞": r"\infty", "→": r"\to", "←": r"\gets", "·": r"\cdot", "∑": r"\Sigma"}
    | {"▸": r"\triangleright", "✓": r"\surd"}
    | {symbol: f"{{}}^{text}" for symbol, text in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+", strict=True)}
    | {symbol: f"{{}}_{text}" for symbol, text in zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼ", "0123456789ij", strict=True)}
)
# The default font encoding, OT1, lacks these symbols.
_T1_SYMBOLS = frozendict(
    {"Þ": "TH", "þ": "th", "Ð": "DH", "ð": "dh", "Đ": "DJ", "đ": "dj", "Ŋ": "NG", "ŋ": "ng"}
    | {"«": "guillemotleft", "»": "guillemotright", "‹": "guilsinglleft", "›": "guilsinglright"}
    | {"„": "quotedblbase", "‚": "quotesinglbase"}
)
_ESCAPES = frozendict(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    # Unbraced, [ ] * after \\ would be parsed as its arguments, and -- as an en dash.
    | {symbol: f"{{{symbol}}}" for symbol in "[]*-"}
    | {symbol: f"${code}$" for symbol, code in _MATH_SYMBOLS.items()}
    | {symbol: rf"\UseTextSymbol{{T1}}{{\{name}}}" for symbol, name in _T1_SYMBOLS.items()}
    | {"\\": r"\textbackslash{}", "~": r"$\sim$", "^": r"\textasciicircum{}"}
    | {"`": r"\textasciigrave{}", '"': r"\texttt{\char34}", "\u00a0": "~", "\u202f": r"\,"}
)
# LaTeX's UTF-8 input defines these in every font encoding.
_NATIVE_SYMBOLS = "¡¢£¤¥¦§¨©ª¬®¯°´µ¶¸º¼½¾¿ÆØßæ÷øıĲĳŁłŒœ–—‘’“”†‡•…‰€™№"
_ACCENT_COMMANDS = frozendict(
    {"\u0300": r"\`", "\u0301": r"\'", "\u0302": r"\^", "\u0303": r"\~", "\u0304": r"\="}
    | {"\u0306": r"\u", "\u0307": r"\.", "\u0308": r"\"", "\u030a": r"\r", "\u030b": r"\H"}
    | {"\u030c": r"\v", "\u0323": r"\d", "\u0326": r"\textcommabelow", "\u0327": r"\c"}
    | {"\u0328": r"\UseTextAccent{T1}{\k}", "\u0331": r"\b"}
)
_MAX_PROSE_WORD_WIDTH = 20.0  # em


@cache
def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isspace():
        return " "
    if (character.isascii() and character.isprintable()) or character in _NATIVE_SYMBOLS:
        return character
    if unicodedata.category(character) == "Cf":  # invisible, such as a soft hyphen
        return ""
    base, *accents = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and all(map(_ACCENT_COMMANDS.__contains__, accents)):
        # Accents below a letter go outermost, because an accent above needs a bare letter.
        for accent in sorted(accents, key=unicodedata.combining, reverse=True):
            base = f"{_ACCENT_COMMANDS[accent]}{{{base}}}"
        return base
    printable_character = character if character.isprintable() else "\ufffd"
    return f"{_FALLBACK_COMMAND}{{{printable_character}}}{{{ord(character):04X}}}"


def escape_latex(text: str, max_word_width: float = _MAX_PROSE_WORD_WIDTH) -> str:
    """Escape `text`. A word wider than `max_word_width` em may be hyphenated anywhere."""
    words = re.split(r"(\s+)", unicodedata.normalize("NFC", sanitize_text(text)))
    return "".join(
        (r"\-" if word.strip() and estimate_latex_width(word) > max_word_width else "").join(
            map(_escape_character, word)
        )
        for word in words
    )


def estimate_latex_width(text: str) -> float:
    """Return the width in em of `text` as pdflatex prints it."""
    return sum(
        _FALLBACK_WIDTH
        if _escape_character(character).startswith(_FALLBACK_COMMAND)
        else estimate_text_width(character)
        for character in text
    )


def get_required_definitions(source: str) -> list[str]:
    """Return the lines that must precede the escaped text `source`."""
    return [_FALLBACK_DEFINITION] if _FALLBACK_COMMAND in source else []


def describe_unsupported_characters(source: str) -> list[str]:
    """Return a note if pdflatex prints some characters of `source` as code points."""
    characters = re.findall(rf"{re.escape(_FALLBACK_COMMAND)}\{{(.)\}}", source)
    if not characters:
        return []
    return [
        f"pdflatex has no font for {format_list(dict.fromkeys(characters))}, and prints code "
        "points instead. To print the characters, use XeLaTeX or LuaLaTeX with a font that has "
        "them."
    ]
