"""The DuckDB, PostgreSQL and Spark dialects, and the selection of a dialect by name."""

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.export.code.sql_base_dialect import (
    SqlDialect,
    is_exact_as_double,
    may_hold_booleans,
    may_hold_text,
)
from treecraft.export.code.sqlite_dialect import SqliteDialect
from treecraft.model.node_table import NodeTable
from treecraft.prediction.row_readers import RowReader
from treecraft.table.kinds import Kind


class DuckDbDialect(SqlDialect):
    """The dialect of DuckDB."""

    engine_name = "DuckDB"
    sqlglot_name = "duckdb"
    max_expression_depth = 560
    # DuckDB would evaluate a subquery for every row, not only for those with a missing value.
    argmax_template = (
        "[[{labels}][LIST_POSITION([q >= LIST_MAX(p) - {tolerance} FOR q IN p], TRUE)]\n"
        "FOR p IN [[\n{sums}\n]]][1]"
    )


class PostgresDialect(SqlDialect):
    """The dialect of PostgreSQL."""

    engine_name = "PostgreSQL"
    sqlglot_name = "postgres"
    max_expression_depth = 3000
    lowers_only_ascii = True  # in the C locale
    _MAX_IDENTIFIER_BYTES = 63
    _MAX_LENGTH_WITHOUT_JIT_COMMENT = 20_000
    _JIT_COMMENT = "/* Run SET jit = off first: compiling this takes longer than it saves. */\n"

    def finalize_expression(self, expression: str, *, is_float: bool) -> str:
        if is_float:
            expression = self._cast_to_double(expression)
        if len(expression) > self._MAX_LENGTH_WITHOUT_JIT_COMMENT:
            return self._JIT_COMMENT + expression
        return expression

    def _cast_to_double(self, expression: str) -> str:
        return f"CAST({expression} AS DOUBLE PRECISION)"

    def convert_number(self, identifier: str, reader: RowReader) -> list[str]:
        # Without a cast, a NUMERIC column would be compared exactly, and a REAL one in 32 bits.
        if not is_exact_as_double(reader):
            return [identifier, f"{identifier} IS NULL", f"{identifier}::FLOAT8 = 'NaN'"]
        text, has_booleans = self.text_template.format(identifier), may_hold_booleans(reader)
        source = text if has_booleans else identifier  # A boolean has no cast to a float.
        if reader.feature.reading.thousands == ".":
            source = f"({identifier} + 0)"  # This fails for text, in which 1.250 would be 1.25.
        operand = f"{source}::FLOAT8"
        if may_hold_text(reader):
            operand = f"CASE WHEN {text} ~* '[0-9]|inf' THEN {operand} END"
        if has_booleans:
            operand = f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {operand} END"
        if may_hold_text(reader):
            return [operand, f"{operand} IS NULL"]
        nan_test = f"{text if has_booleans else operand} = 'NaN'"
        return [operand, f"{identifier} IS NULL", nan_test]

    def _is_exact_as_integer(self, value: float, kind: Kind) -> bool:
        return super()._is_exact_as_integer(value, "integer")  # The operand is already a double.

    def _normalize_identifier(self, name: str) -> str:
        return name.encode()[: self._MAX_IDENTIFIER_BYTES].decode(errors="ignore")


class SparkDialect(SqlDialect):
    """The dialect of Spark SQL, which substitutes a variable for ${...} even between quotes."""

    engine_name = "Spark"
    sqlglot_name = "spark"
    max_expression_depth = 200
    max_expression_length = 200_000  # A default driver runs out of memory at twice this length.
    unsupported_kinds = ("time",)
    text_template = "STRING({0})"
    # SPLIT_PART generates so much code that a wide split exhausts the driver's memory.
    integer_text_template = "SUBSTRING_INDEX({0}, '.0', 1)"
    digit_test_template = "{0} RLIKE '[0-9]'"
    argmax_template = (
        "TRANSFORM(ARRAY(ARRAY(\n{sums}\n)), p -> ELEMENT_AT(ARRAY({labels}),\n"
        "CAST(ARRAY_POSITION(TRANSFORM(p, q -> q >= ARRAY_MAX(p) - {tolerance}), TRUE) AS INT)))[0]"
    )

    def _normalize_identifier(self, name: str) -> str:
        return name.lower()

    def _quote_identifier(self, name: str) -> str:
        if "${" in name:
            raise TreecraftError(
                f"Spark would read part of the column name {name!r} as a variable. "
                "Rename the column, and fit the model again."
            )
        return super()._quote_identifier(name)

    def _quote_string(self, text: str) -> str:
        return super()._quote_string(text).replace("${", r"$\u007B")


_DIALECT_CLASSES: dict[str, type[SqlDialect]] = {
    "duckdb": DuckDbDialect,
    "sqlite": SqliteDialect,
    "postgres": PostgresDialect,
    "spark": SparkDialect,
}


def create_dialect(name: str, table: NodeTable) -> SqlDialect:
    """Return the dialect called `name`, in any letter case, for the model of `table`."""
    normalized_name = str(name).lower().replace("postgresql", "postgres")
    if normalized_name not in _DIALECT_CLASSES:
        suggestion = format_suggestion(name, _DIALECT_CLASSES)
        raise TreecraftError(f"Unknown dialect {name!r}. {suggestion}")
    return _DIALECT_CLASSES[normalized_name](table)
