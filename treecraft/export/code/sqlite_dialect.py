"""The SQLite dialect, which must handle dynamic typing and inexact parsing of floats."""

import math
import sys
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlglot import exp

from treecraft.export.code.sql_base_dialect import SqlDialect
from treecraft.model.node_table import NodeTable
from treecraft.prediction.row_readers import RowReader
from treecraft.table.kinds import DATE_KINDS, Kind

# Any column may contain text: '' or NA for a missing value, or ISO 8601 with any number of
# decimals. These templates convert column {0} to a form that compares correctly.
_TIMESTAMP_TEMPLATE = (
    "DATETIME(SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))"
    " || SUBSTR(PRINTF('%.6f', '0' || SUBSTR({0}, 20)), 2)"
)
_TIME_TEMPLATE = (
    "CASE WHEN {0} GLOB '*:*' THEN {0} END || SUBSTR('00:00:00.000000', LENGTH({0}) + 1)"
)
_OPERAND_TEMPLATES: dict[Kind, str] = {
    "number": "CAST({0} AS REAL)",
    "integer": "CAST({0} AS NUMERIC)",
    "date": "DATE({0})",
    "datetime": _TIMESTAMP_TEMPLATE,
    "instant": _TIMESTAMP_TEMPLATE,
    "time": _TIME_TEMPLATE,
}

# Before version 3.46 the parser's stack has 100 entries. The enclosing query and the conditions
# need the remainder, and the conditions on `_TIME_KINDS` are the most deeply nested.
_MAX_PARSER_STACK = 58
_MAX_PARSER_STACK_WITH_TIME_KINDS = 49
_TIME_KINDS: frozenset[Kind] = frozenset({"datetime", "instant", "time"})

# SQLite rounds twice when it parses a float. It reads a decimal correctly if the magnitude is in
# this range, and the distance to the float is at most this many units in the last place.
_MIN_SAFE_MAGNITUDE, _MAX_SAFE_MAGNITUDE = 1e-20, 1e20
_MAX_SAFE_ERROR_IN_ULPS = 0.49

_MAX_INTEGER_EXPONENT = 62  # 2**62 is the largest power of two that fits a 64-bit integer.


class SqliteDialect(SqlDialect):
    """The dialect of SQLite."""

    engine_name = "SQLite"
    sqlglot_name = "sqlite"
    max_expression_depth = 900
    unsupported_kinds = ("duration",)
    lowers_only_ascii = True
    text_template = integer_text_template = "{0}"

    def __init__(self, table: NodeTable) -> None:
        super().__init__(table)
        has_time_kind = any(feature.kind in _TIME_KINDS for feature in table.features)
        self.max_parser_stack_size = (
            _MAX_PARSER_STACK_WITH_TIME_KINDS if has_time_kind else _MAX_PARSER_STACK
        )

    def format_double(self, value: float) -> str:
        if math.isinf(value):  # There is no literal for infinity, but this one overflows to it.
            return "9e999" if value > 0 else "-9e999"
        return super().format_double(value)

    def convert_number(self, identifier: str, reader: RowReader) -> list[str]:
        # Only a number, or text that represents one, equals its cast.
        missing_test = f"(CAST({identifier} AS NUMERIC) = {identifier}) IS NOT 1"
        operand = _OPERAND_TEMPLATES[reader.feature.kind].format(identifier)
        if 0 in reader.categories:  # The cast converts any other text to 0.
            operand = f"CASE WHEN {missing_test} THEN NULL ELSE {operand} END"
        return [operand, missing_test]

    def convert_temporal(self, identifier: str, reader: RowReader) -> list[str]:
        operand = _OPERAND_TEMPLATES[reader.feature.kind].format(identifier)
        if reader.feature.kind in DATE_KINDS and reader.feature.reading.missing:
            # SQLite would read a marker such as 9999 as a Julian day number.
            operand = f"CASE WHEN {identifier} GLOB '*[0-9]-*' THEN {operand} END"
        return [operand, f"{operand} IS NULL"]

    def format_comparison_literal(self, value: Any, kind: Kind) -> str:
        if isinstance(value, float) and _may_parse_inexactly(value):
            return _format_exact_float(value)
        if isinstance(value, datetime):
            return self._format_string(value.replace(tzinfo=None).isoformat(" ", "microseconds"))
        if kind == "time":
            return self._format_string(f"{value:%H:%M:%S.%f}")
        return super().format_comparison_literal(value, kind)

    def _is_exact_as_integer(self, value: float, kind: Kind) -> bool:
        return super()._is_exact_as_integer(value, "integer")  # There is no DECIMAL type.

    def _format_temporal_literal(self, value: Any) -> str:
        return self._format_string(str(value))

    def _quote_identifier(self, name: str) -> str:
        # SQLite reads an unknown name in double quotes as a string, without an error. So this uses
        # backticks, which sqlglot generates for Spark.
        return exp.to_identifier(name, quoted=True).sql("spark")


def _may_parse_inexactly(value: float) -> bool:
    """Return whether SQLite might parse `repr(value)` as an adjacent float."""
    if value == 0 or math.isinf(value):
        return False
    ulp = math.ulp(math.nextafter(value, 0))
    decimal_error = float(abs(Decimal(repr(value)) - Decimal(value)))
    has_safe_magnitude = _MIN_SAFE_MAGNITUDE < abs(value) < _MAX_SAFE_MAGNITUDE
    return decimal_error > _MAX_SAFE_ERROR_IN_ULPS * ulp or not has_safe_magnitude


def _format_exact_float(value: float) -> str:
    """Return `value` as an integer scaled by powers of two, which involves no rounding."""
    fraction, fraction_exponent = math.frexp(value)
    significand = int(fraction * 2**sys.float_info.mant_dig)
    exponent = fraction_exponent - sys.float_info.mant_dig
    full_factor_count, remaining_exponent = divmod(abs(exponent), _MAX_INTEGER_EXPONENT)
    factors = [2**_MAX_INTEGER_EXPONENT] * full_factor_count + [2**remaining_exponent]
    operator = " / " if exponent < 0 else " * "
    return f"(CAST({significand} AS REAL){operator}{operator.join(map(str, factors))})"
