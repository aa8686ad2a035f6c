"""Which cells stand for a missing value."""

import re
from collections.abc import Collection

import numpy as np

# Excel's error cells, as it writes them in English and the main European languages.
_ERRORS = (
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #GETTING_DATA #FIELD! "
    "#BLOCKED! #CONNECT! #BUSY! #UNKNOWN! #PYTHON! #ERROR! #NV #WERT! #BEZUG! #ZAHL! #VALEUR! "
    "#NOM? #NOMBRE! #N/D #¡DIV/0! #¡VALOR! #¡REF! #¡NUM! #VALOR! #VALORE! #N/B #WAARDE!"
)
SPREADSHEET_ERRORS = _ERRORS.split()
# Among numbers or dates these can only mean "no value". Among labels they may be one.
GAP = (
    r"(?i:\.{1,3}|-{1,3}|–|—|…|n\.a\.?|n/a|na|nan|null|\(null\)|missing|#{3,}|Err:5\d\d"
    r"|: ?\(?@?[a-z]{0,3}\)?)"  # Eurostat's colon, with any flags
)

_COUNTRIES = """
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ
    BR BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO
    DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU
    GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW
    KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU
    MV MW MX MY MZ NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY
    QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG
    TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UK UM US UY UZ VA VC VE VG VI VN VU WF WS XK YE YT
    ZA ZM ZW
"""
_WORLD_REGIONS = "AF AN AP AS EU OC SA ME APAC APJ EMEA LATAM MEA MENA ROW"
_US_STATES = """
    AK AL AR AZ CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE
    NH NJ NM NV NY OH OK OR PA PR RI SC SD TN TX UT VA VT WA WI WV WY
"""


def na_is_code(others: Collection[str]) -> bool | None:
    """Whether NA is Namibia or North America, going by the other levels. None if unclear."""
    codes = set(others)
    if not codes or codes.issubset(_US_STATES.split()):
        return False
    places = codes.intersection(_COUNTRIES.split() + _WORLD_REGIONS.split())
    if len(places) >= 0.9 * len(codes) and codes - {"SI", "NO"}:  # these two are yes and no
        return True
    if len(codes) > 1 and all(re.fullmatch("[A-Z]{2}", code) for code in codes):
        return None
    return False


def suspect_code(numbers: np.ndarray) -> float | None:
    """A value such as -999 that recurs far below all the others."""
    lowest = float(np.fmin.reduce(numbers, initial=0))
    if not re.fullmatch(r"-(99+|[1-9]00+)\.0", str(lowest)):
        return None
    others = numbers[numbers > lowest]
    recurs = np.count_nonzero(numbers == lowest) > 2
    return lowest if recurs and len(others) >= 20 and others.min() > lowest / 10 else None
