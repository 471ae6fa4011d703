"""The base class of the SQL dialects: identifiers, literals, type conversions and engine limits."""

import math
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from functools import cache
from typing import Any, ClassVar, Literal

import sqlglot
from sqlglot import exp

from treecraft.errors import TreecraftError
from treecraft.model.node_table import NodeTable
from treecraft.parsing.numbers import FLOAT64_EXACT_INTEGER_LIMIT
from treecraft.prediction.row_readers import RowReader
from treecraft.table.kinds import TYPE_DESCRIPTIONS, Feature, Kind
from treecraft.table.scalars import get_scalar_kind

_MAX_EXACT_FLOAT32_INTEGER = 2**24
_SQLGLOT_TYPE_NAMES = {
    "date": "DATE",
    "datetime": "TIMESTAMPNTZ",
    "instant": "TIMESTAMPTZ",
    "time": "TIME",
}


class SqlDialect:
    """The syntax that most engines share, which each engine's subclass overrides where it differs.

    An instance formats the expressions of one model.
    """

    engine_name: ClassVar[str]
    sqlglot_name: ClassVar[str]
    max_expression_depth: ClassVar[float]  # The depth of the syntax tree.
    max_expression_length: ClassVar[int] = 10**9  # In characters.
    max_parser_stack_size = math.inf  # In grammar symbols.
    unsupported_kinds: ClassVar[tuple[Kind, ...]] = ()
    lowers_only_ascii: ClassVar[bool] = False  # Whether LOWER may ignore other letters.
    text_template: ClassVar[str] = "{0}::TEXT"  # Converts a column of any type to text.
    integer_text_template: ClassVar[str] = "SPLIT_PART({0}, '.0', 1)"  # Shortens 1.000 to 1.
    digit_test_template: ClassVar[str] = "{0} ~ '.*[0-9].*'"  # Tests text for a digit.
    # Selects the first class whose weighted sum is within {tolerance} of the maximum. It uses
    # either {labels} and {sums}, or {rows} of (index, sum, label), and contains each sum once.
    argmax_template: ClassVar[str] = (
        "(SELECT column3 FROM (VALUES\n{rows}\n) AS p\n"
        "ORDER BY column2 < MAX(column2) OVER () - {tolerance}, column1 LIMIT 1)"
    )

    def __init__(self, table: NodeTable) -> None:
        self._generator = sqlglot.Dialect.get_or_raise(self.sqlglot_name).generator()
        self._columns_by_normalized_name: dict[str, str] = {}
        self._format_string = cache(self._quote_string)  # sqlglot is slow.

    def format_column(self, feature: Feature) -> str:
        """Return the quoted name of `feature`, or raise TreecraftError if the engine cannot."""
        column = feature.name
        self._require_supported_kind(feature.kind, f"Column {column!r}")
        normalized_name = self._normalize_identifier(column)
        first_column = self._columns_by_normalized_name.setdefault(normalized_name, column)
        if first_column != column:
            raise TreecraftError(
                f"{self.engine_name} cannot distinguish the columns {first_column!r} and "
                f"{column!r}. Rename one, and fit the model again."
            )
        _require_no_nul_character(column)
        return self._quote_identifier(column)

    def format_select_list(self, expressions: Sequence[str], output_names: Sequence[str]) -> str:
        """Return each of `expressions` with its output's name as the alias."""
        items: dict[str, str] = {}
        for expression, name in zip(expressions, output_names, strict=True):
            normalized_name = self._normalize_identifier(name)
            if not name or "\0" in name or normalized_name in items:
                raise TreecraftError(
                    f"The output name {name!r} is not a valid and distinct column name in "
                    f"{self.engine_name}. Pass output={len(items)} to export that output alone."
                )
            items[normalized_name] = f"{expression} AS {self._quote_identifier(name)}"
        if sum(map(len, expressions)) > self.max_expression_length:
            raise TreecraftError(
                f"The {len(items)} outputs together are too large for {self.engine_name}. "
                "Pass output to export one for each query, or fit a smaller tree."
            )
        return ",\n".join(items.values())

    def convert_number(self, identifier: str, reader: RowReader) -> list[str]:
        """Return the operand for a numeric column, a test that it is NULL, and any test for NaN.

        NaN needs its own test, because most engines order it above every number.
        """
        operand = nullable = identifier
        if may_hold_text(reader):
            operand = nullable = f"TRY_CAST({identifier} AS DOUBLE)"
        elif may_hold_booleans(reader):
            operand = self._cast_to_double(identifier)
        return [operand, f"{nullable} IS NULL", f"ISNAN({operand})"]

    def convert_temporal(self, identifier: str, reader: RowReader) -> list[str]:
        """Return the operand for a column of dates, times or durations, and its test for NULL."""
        operand, kind = identifier, reader.feature.kind
        if may_hold_text(reader) and kind in _SQLGLOT_TYPE_NAMES:
            digit_test = self.digit_test_template.format(self.text_template.format(identifier))
            operand = f"CASE WHEN {digit_test} THEN {self._cast_to_temporal(identifier, kind)} END"
        return [operand, f"{operand} IS NULL"]

    def format_comparison_literal(self, value: Any, kind: Kind) -> str:
        """Return a literal to compare with a column of `kind`, which may be FLOAT or DECIMAL."""
        if isinstance(value, int | float):
            if self._is_exact_as_integer(value, kind):
                return str(int(value))
            if abs(value) < FLOAT64_EXACT_INTEGER_LIMIT:
                return self.format_double(value)
        return self.format_literal(value)

    def format_literal(self, value: Any) -> str:
        """Return a literal for `value` in the corresponding SQL type."""
        match value:
            case str():
                return self._format_string(value)
            case bool():
                return "TRUE" if value else "FALSE"
            case int():
                return str(value)
            case float():
                return self.format_double(value)
        self._require_supported_kind(get_scalar_kind(value), f"The value {value}")
        return self._format_temporal_literal(value)

    def format_double(self, value: float) -> str:
        """Return a literal for a 64-bit float. Without an exponent, it would be a DECIMAL."""
        if not math.isfinite(value):
            return self._cast_to_double("'Infinity'" if value > 0 else "'-Infinity'")
        digits = repr(float(value))
        return digits if "e" in digits else digits.removesuffix(".0") + "e0"

    def finalize_expression(self, expression: str, *, is_float: bool) -> str:
        """Return the result of `to_sql`, whose SQL type must be a float if `is_float` is true."""
        return expression

    def build_limit_error(
        self, adjective: Literal["deep", "large"], *, caused_by_averaging: bool
    ) -> TreecraftError:
        """Return the error for a tree that exceeds a limit of the engine."""
        message = (
            f"The tree is too {adjective} for {self.engine_name}. Fit a smaller one (see "
            "max_leaves and max_depth), or export it as Python."
        )
        if caused_by_averaging:
            message += (
                " Or pass average=False (--no-average), which gives NULL where a value is missing."
            )
        return TreecraftError(message)

    def _is_exact_as_integer(self, value: float, kind: Kind) -> bool:
        """Return whether an integer literal for `value` compares as a 64-bit float would."""
        return kind == "integer" and abs(value) <= _MAX_EXACT_FLOAT32_INTEGER and value % 1 == 0

    def _format_temporal_literal(self, value: Any) -> str:
        """Return a literal for a date, timestamp, time of day or duration."""
        if isinstance(value, timedelta):
            seconds = Decimal(value // timedelta(microseconds=1)).scaleb(-6)
            return f"INTERVAL '{seconds:f} seconds'"
        return self._cast_to_temporal(f"'{value}'", get_scalar_kind(value))

    def _cast_to_temporal(self, expression: str, kind: Kind) -> str:
        sqlglot_type = exp.DataType.Type[_SQLGLOT_TYPE_NAMES[kind]]
        return f"CAST({expression} AS {self._generator.sql(exp.DataType(this=sqlglot_type))})"

    def _cast_to_double(self, expression: str) -> str:
        return f"CAST({expression} AS DOUBLE)"

    def _normalize_identifier(self, name: str) -> str:
        """Return `name` in the form in which the engine compares identifiers."""
        return "".join(letter.lower() if letter.isascii() else letter for letter in name)

    def _quote_identifier(self, name: str) -> str:
        return self._generator.sql(exp.to_identifier(name, quoted=True))

    def _quote_string(self, text: str) -> str:
        _require_no_nul_character(text)
        return self._generator.sql(exp.Literal.string(text))

    def _require_supported_kind(self, kind: Kind, subject: str) -> None:
        """Raise TreecraftError about `subject` if the engine has no data type for `kind`."""
        if kind in self.unsupported_kinds:
            raise TreecraftError(
                f"{subject} needs a type for {TYPE_DESCRIPTIONS[kind]}, which {self.engine_name} "
                "lacks. Convert the column to seconds, and fit the model again."
            )


def may_hold_text(reader: RowReader) -> bool:
    """Return whether a database may hold the column as text because of its missing markers.

    SQL cannot parse the training file's own formats, so for those a text column remains an error.
    """
    reading = reader.feature.reading
    is_formatted = reading.has_number_format or reading.dates or reading.first_year
    has_markers = reading.has_markers or bool(reading.missing)
    return has_markers and not is_formatted and is_exact_as_double(reader)


def may_hold_booleans(reader: RowReader) -> bool:
    """Return whether the splits on a numeric column do no more than separate 0 from 1."""
    values: list[Any] = [*reader.thresholds, *reader.categories]
    return all(value in (0, 1) or math.isclose(value, 0.5, rel_tol=1e-7) for value in values)


def is_exact_as_double(reader: RowReader) -> bool:
    """Return whether the splits give the same result after a column is rounded to a double."""
    values: list[Any] = [*reader.thresholds, *reader.categories]
    return reader.feature.kind != "integer" or all(
        abs(value) < FLOAT64_EXACT_INTEGER_LIMIT for value in values
    )


def _require_no_nul_character(text: str) -> None:
    if "\0" in text:
        raise TreecraftError(
            f"SQL cannot contain the NUL character in {text!r}. "
            "Remove it from the data, and fit the model again."
        )
