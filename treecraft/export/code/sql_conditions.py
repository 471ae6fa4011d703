"""The SQL tests of a model's splits, which read each column as `predict` does."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from treecraft.export.code.sql_base_dialect import SqlDialect
from treecraft.export.code.sql_spellings import Spellings, list_spellings
from treecraft.model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
    MissingCondition,
)
from treecraft.model.node_table import NodeTable
from treecraft.prediction.row_readers import RowReader, get_row_readers
from treecraft.table.kinds import NUMERIC_KINDS, Scalar


class _ColumnSyntax(NamedTuple):
    operand: str  # the expression to compare with thresholds and categories
    null_test: str  # true if the operand is NULL
    missing_tests: list[str]  # true for the other values that are missing
    literals_by_category: dict[Scalar, list[str]]


class SqlConditions:
    """The `ConditionSyntax` of one model in one dialect."""

    AND, OR = " AND ", " OR "

    def __init__(self, table: NodeTable, dialect: SqlDialect) -> None:
        self._readers = get_row_readers(table)
        self.dialect = dialect
        self._get_column_syntax = cache(self._build_column_syntax)

    def format_condition(self, condition: Condition, *, negate: bool = False) -> str:
        """Return an expression that tests `condition` or, if `negate` is true, its negation."""
        syntax = self._get_column_syntax(condition.column)
        match condition:
            case MissingCondition():
                return _format_missing_test(syntax, is_missing=condition.missing != negate)
            case CategoryCondition():
                literals = chain.from_iterable(
                    map(syntax.literals_by_category.__getitem__, condition.values)
                )
                test = _format_membership(syntax.operand, list(literals), negate=negate)
                return f"{syntax.null_test} OR {test}" if negate else test
            case IntervalCondition(upper_bound=None):
                operator, threshold = "<=" if negate else ">", condition.lower_bound
            case _:
                operator, threshold = ">" if negate else "<=", condition.upper_bound
        kind = self._readers[condition.column].feature.kind
        return (
            f"{syntax.operand} {operator} {self.dialect.format_comparison_literal(threshold, kind)}"
        )

    def _build_column_syntax(self, column: str) -> _ColumnSyntax:
        reader = self._readers[column]
        identifier = self.dialect.format_column(reader.feature)
        if reader.feature.kind in ("text", "boolean"):
            return self._build_text_syntax(reader, identifier)
        return self._build_typed_syntax(reader, identifier)

    def _build_typed_syntax(self, reader: RowReader, identifier: str) -> _ColumnSyntax:
        """Return the syntax for a column of numbers, dates, times or durations."""
        dialect, kind = self.dialect, reader.feature.kind
        convert = dialect.convert_number if kind in NUMERIC_KINDS else dialect.convert_temporal
        operand, null_test, *missing_tests = convert(identifier, reader)

        def format_value(value: Any) -> str:
            return dialect.format_comparison_literal(value, kind)

        if markers := list(map(format_value, sorted(reader.marker_values))):
            missing_tests.append(_format_membership(operand, markers))
        literals = {category: [format_value(category)] for category in reader.categories}
        for alias, category in reader.float_aliases.items():
            literals[category].append(format_value(alias))
        return _ColumnSyntax(operand, null_test, missing_tests, literals)

    def _build_text_syntax(self, reader: RowReader, identifier: str) -> _ColumnSyntax:
        dialect = self.dialect
        spellings = list_spellings(reader, lowers_only_ascii=dialect.lowers_only_ascii)
        text = dialect.text_template.format(identifier)
        if spellings.may_be_numeric:
            text = dialect.integer_text_template.format(text)
        operand = text = f"TRIM({text})" if spellings.ignores_padding else text
        for marker in spellings.shadowed_markers:
            operand = f"NULLIF({operand}, {dialect.format_literal(marker)})"
        null_test = f"{operand if spellings.shadowed_markers else identifier} IS NULL"
        markers = list(map(dialect.format_literal, spellings.markers))
        literals = {}
        for category in reader.categories:
            strings = spellings.strings_by_category[category]
            literals[category] = list(
                dict.fromkeys(self._format_spelling(text, spellings) for text in strings)
            )
        return _ColumnSyntax(
            operand=f"LOWER({operand})" if spellings.ignores_case else operand,
            null_test=null_test,
            missing_tests=[_format_membership(text, markers)] if markers else [],
            literals_by_category=literals,
        )

    def _format_spelling(self, text: str, spellings: Spellings) -> str:
        """Return what the operand of a text column gives for `text`."""
        text = text.strip(" ") if spellings.ignores_padding else text
        if text.isascii():
            return self.dialect.format_literal(text.lower() if spellings.ignores_case else text)
        # Engines differ in the other characters that they trim and convert.
        literal = self.dialect.format_literal(text)
        if spellings.ignores_padding and text != text.strip():
            literal = f"TRIM({literal})"
        return f"LOWER({literal})" if spellings.ignores_case else literal


def _format_missing_test(syntax: _ColumnSyntax, *, is_missing: bool) -> str:
    test = " OR ".join([syntax.null_test, *syntax.missing_tests])
    return test if is_missing else f"NOT ({test})"


def _format_membership(operand: str, literals: Sequence[str], *, negate: bool = False) -> str:
    if len(literals) == 1:
        return f"{operand} {'<>' if negate else '='} {literals[0]}"
    return f"{operand} {'NOT IN' if negate else 'IN'} ({', '.join(literals)})"
