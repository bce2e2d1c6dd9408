"""Codes that resemble numbers or missing values: `007`, `1E5` and the country code `NA`."""

import re
from collections.abc import Sequence

# RE2 patterns
IDENTIFIER_PATTERN = r"^(0[0-9]+|[0-9]{16,})$"
EXPONENT_CODE_PATTERN = r"^[0-9]+[Ee][0-9]+$"  # programs write a sign in the exponent: 1E+05

# ISO 3166-1 alpha-2, with the codes that the EU and the World Bank add.
_COUNTRY_CODES = frozenset(
    re.findall(
        "..",
        "ADAEAFAGAIALAMAOAQARASATAUAWAXAZBABBBDBEBFBGBHBIBJBLBMBNBOBQBRBSBTBVBWBYBZCACCCDCFCGCHCI"
        "CKCLCMCNCOCRCUCVCWCXCYCZDEDJDKDMDODZECEEEGEHERESETFIFJFKFMFOFRGAGBGDGEGFGGGHGIGLGMGNGPGQ"
        "GRGSGTGUGWGYHKHMHNHRHTHUIDIEILIMINIOIQIRISITJEJMJOJPKEKGKHKIKMKNKPKRKWKYKZLALBLCLILKLRLS"
        "LTLULVLYMAMCMDMEMFMGMHMKMLMMMNMOMPMQMRMSMTMUMVMWMXMYMZNCNENFNGNINLNONPNRNUNZOMPAPEPFPGPH"
        "PKPLPMPNPRPSPTPWPYQARERORSRURWSASBSCSDSESGSHSISJSKSLSMSNSOSRSSSTSVSXSYSZTCTDTFTGTHTJTKTL"
        "TMTNTOTRTTTVTWTZUAUGUMUSUYUZVAVCVEVGVIVNVUWFWSYEYTZAZMZWUKELEUXKOCAN",
    )
)
_STATE_CODES_SHARED_WITH_COUNTRIES = frozenset(
    re.findall("..", "ALARASAZCACODEGAGUIDILINKYLAMAMDMEMNMOMPMSMTNCNEPAPRSCSDTNVAVINLNUPESKYT")
)
_REGION_CODES = frozenset({"EMEA", "APAC", "LATAM", "APJ", "MENA", "ANZ", "EU", "EUR", "ROW"})
_GEOGRAPHIC_NAME_PATTERN = re.compile(r"(?i)countr|cntry|iso|nation|continent|geo")
_MIN_CODES_WITHOUT_NAME = 3


def is_na_a_code(name: str, other_cells: Sequence[str]) -> bool:
    """Whether `NA` is Namibia or North America, given the distinct `other_cells` of its column."""
    codes = set(other_cells)
    if not codes or not all(re.fullmatch("[A-Z0-9]{2,5}", code) for code in codes):
        return False
    if _GEOGRAPHIC_NAME_PATTERN.search(name) and all(len(code) == 2 for code in codes):
        return True
    if codes & _REGION_CODES and codes <= _REGION_CODES | _COUNTRY_CODES:
        return True
    return (
        codes <= _COUNTRY_CODES
        and not codes <= _STATE_CODES_SHARED_WITH_COUNTRIES
        and len(codes) >= _MIN_CODES_WITHOUT_NAME
    )


def are_exponent_codes(cells: Sequence[str]) -> bool | None:
    """Whether `cells`, of which one is like `1E5`, are codes. None if they could be either."""
    if not all(re.fullmatch("[0-9A-Za-z]+", cell) for cell in cells):
        return False
    other_cells = [cell for cell in cells if not re.fullmatch(EXPONENT_CODE_PATTERN, cell)]
    if all(re.fullmatch("10*(?:[Ee][0-9]+)?|0", cell) for cell in cells):  # powers of ten
        return False
    if any(not cell.isdigit() or re.match("0[0-9]", cell) for cell in other_cells):
        return True
    if other_cells and len(set(map(len, cells))) == 1:
        return True
    return None if any("E" in cell for cell in cells) else False
