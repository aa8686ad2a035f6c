"""How each database spells the functions of a program, and what it can hold."""

from collections.abc import Mapping
from dataclasses import dataclass

_SHARED = {
    "/": "({0} / NULLIF({1}, 0))",
    "^": "CASE WHEN {0} = 0 AND {1} >= 0 OR ({0} > 0 OR {1} = FLOOR({1})) "
    "AND {1} * LN(NULLIF(ABS({0}), 0)) < 709.78 THEN POWER({0}, {1}) END",
    "abs": "ABS({0})",
    "sign": "CAST(SIGN({0}) AS DOUBLE)",
    "sqrt": "CASE WHEN {0} >= 0 THEN SQRT({0}) END",
    "exp": "CASE WHEN {0} < 709.78 THEN EXP({0}) END",
    "log": "CASE WHEN {0} > 0 THEN LN({0}) END",
    "log10": "CASE WHEN {0} > 0 THEN LOG10({0}) END",
    "sin": "SIN({0})",
    "cos": "COS({0})",
    "atan": "ATAN({0})",
    "floor": "FLOOR({0})",
    "mod": (
        "(MOD({0}, NULLIF({1}, 0)) + CASE WHEN MOD({0}, NULLIF({1}, 0)) * {1} < 0 THEN {1} ELSE 0 "
        "END)"
    ),
    "concat": "({0} || {1})",
}
_HAS_ZONE = "':[0-9.]+ ?([-+][0-9:]+|Z)$'"


@dataclass(frozen=True)
class Dialect:
    name: str
    functions: Mapping[str, str]
    days: str  # since 1970, from a date
    most_splits: int = 200_000  # in an ensemble; docs/export.md has the measurements
    most_columns: int | None = None  # of a SELECT
    exponent: str = ""  # makes a literal a double
    cast: str = ""  # likewise
    character: str = "CHR"  # the function from a code point to text
    counted: str = "CAST({0} AS DOUBLE)"  # 1 or 0, from a truth
    unsafe: str = ""  # printable characters that a literal must not hold


def _date_parts(template: str, codes: tuple[str, ...] = ("YEAR", "MONTH", "DAY")) -> dict[str, str]:
    names = zip(("year", "month", "day"), codes, strict=True)
    return {name: template.replace("PART", code) for name, code in names}


SQLITE = Dialect(
    "SQLite",
    _SHARED
    | _date_parts("CAST(STRFTIME('PART', {0} + 2440587.5) AS DOUBLE)", ("%Y", "%m", "%d"))
    | {
        # Text equals its own cast only if it spells a number.
        "number": "CASE WHEN CAST({0} AS REAL) = {0} AND ABS(CAST({0} AS REAL)) < 1.7e308 "
        "THEN CAST({0} AS REAL) END"
    },
    "ROUND((JULIANDAY({0}) - 2440587.5) * 86400000) / 86400000",
    most_columns=2000,
    character="CHAR",
)
DUCKDB = Dialect(
    "DuckDB",
    _SHARED
    | _date_parts("CAST(PART(EPOCH_MS(CAST({0} * 86400000 AS BIGINT))) AS DOUBLE)")
    | {
        "number": "CASE WHEN ABS(TRY_CAST({0} AS DOUBLE)) < 1.7e308 "
        "THEN TRY_CAST({0} AS DOUBLE) END"
    },
    # A cast to TIMESTAMP drops a zone, and one to TIMESTAMPTZ would assume the session's.
    "CASE WHEN REGEXP_MATCHES(CAST({0} AS VARCHAR), " + _HAS_ZONE + ") "
    "THEN EPOCH_MS(CAST({0} AS TIMESTAMPTZ)) ELSE EPOCH_MS(CAST({0} AS TIMESTAMP)) END / 86400000",
    exponent="e0",
)

# A cast that fails is an error, so the text is tried first. That also keeps out NaN, which
# PostgreSQL takes as greater than any number.
_NUMBER = (
    "CASE WHEN PG_TYPEOF({0}) = 'boolean'::regtype THEN ({0})::text::boolean::int "
    "WHEN ({0})::text !~ '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{{1,3}})? *$' "
    "THEN NULL WHEN ABS(({0})::text::numeric) < 1e-323 THEN 0 "
    "WHEN ABS(({0})::text::numeric) < 1.7e308 THEN ({0})::text::float8 END"
)
# MOD takes no doubles. Times either half of the divisor's digits (Veltkamp's split), a quotient
# below 2^26 is exact, and so then is the remainder.
_QUOTIENT, _HIGH = "FLOOR({0} / NULLIF({1}, 0))", "({1} * 134217729 - ({1} * 134217729 - {1}))"
_REST = f"({{0}} - {_QUOTIENT} * {_HIGH} - {_QUOTIENT} * ({{1}} - {_HIGH}))"
_ISO = "TRIM(TO_JSON({0}) #>> '{{}}')"  # whatever the session's DateStyle

POSTGRESQL = Dialect(
    "PostgreSQL",
    _SHARED
    | _date_parts(
        "CASE WHEN ABS({0}) < 2e6 THEN "
        "EXTRACT(PART FROM DATE 'epoch' + FLOOR(ROUND({0} * 864e5) / 864e5)::int)::float8 END"
    )
    | {
        "number": _NUMBER,
        "sign": "SIGN({0})",
        "mod": f"({_REST} + CASE WHEN {_REST} * SIGN({{1}}) < 0 THEN {{1}} ELSE 0 END)",
        # A result that underflows is an error, and the least ones soon would in a product.
        "exp": "CASE WHEN {0} < -708 THEN 0 WHEN {0} < 709.78 THEN EXP({0}) END",
        "^": _SHARED["^"].replace(
            "CASE",
            "CASE WHEN ({0} > 0 OR {1} = FLOOR({1})) AND {1} * LN(NULLIF(ABS({0}), 0)) < -708 "
            "THEN 0",
        ),
    },
    f"FLOOR(1000 * CASE WHEN {_ISO} ~ {_HAS_ZONE} THEN EXTRACT(EPOCH FROM {_ISO}::timestamptz) "
    f"WHEN {_ISO} ~ '^[0-9]' THEN EXTRACT(EPOCH FROM {_ISO}::timestamp) END::numeric)::float8 "
    "/ 86400000",
    most_columns=1664,
    cast="::float8",  # or it would be an exact decimal, or a whole number that divides as one
    counted="({0})::int::float8",
    unsafe="\\",  # an escape, on a server that has standard_conforming_strings off
)
DIALECTS = (DUCKDB, SQLITE, POSTGRESQL)
