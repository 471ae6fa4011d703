"""Export of a model as one SQL expression or, for several outputs, as a select list."""

from collections.abc import Sequence
from typing import Any

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.export.code.if_chain import IfBranch, build_if_chain, needs_averaging
from treecraft.export.code.sql_averaging import format_weighted_sums
from treecraft.export.code.sql_base_dialect import SqlDialect
from treecraft.export.code.sql_conditions import SqlConditions
from treecraft.export.code.sql_dialects import create_dialect
from treecraft.model.estimates import PROBABILITY_TOLERANCE
from treecraft.model.formatting import format_value
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, require_model

_AVERAGING_COMMENT = (
    "/* A row with a missing or unseen value takes every branch, and they are averaged. */"
)
_PARSER_STACK_PER_CASE = 6
# `max_parser_stack_size` excludes the symbols of the query around a weighted sum. The CASE
# expression is outside that query, so it can use them.
_PARSER_STACK_OF_AVERAGING_QUERY = 15


def to_sql(
    model: Model,
    dialect: str = "duckdb",
    *,
    probability: Any = None,
    average: bool = True,
    output: str | int | None = None,
) -> str:
    """Return an SQL expression for the model's prediction, or for the `probability` of one class.

    `dialect` is duckdb, sqlite, postgres or spark. With `average=False` the expression is a plain
    CASE, which is NULL for a row that takes several branches, as it does for a missing value.

    For several outputs the result is a select list, `expression AS name, ...`, unless `output`
    selects one by name or index.

    >>> from treecraft import grow
    >>> model = grow({"wind": [3, 9], "sail": ["yes", "no"]}, "sail")
    >>> print(to_sql(model, average=False))
    CASE
      WHEN "wind" IS NULL OR ISNAN("wind") THEN NULL
      WHEN "wind" <= 6 THEN 'yes'
      ELSE 'no'
    END
    """
    table = require_model(model).node_table
    sql_dialect = create_dialect(dialect, table)
    estimate_indices = _find_estimate_indices(table, probability, output)
    conditions = SqlConditions(table, sql_dialect)
    branches = list(build_if_chain(table, conditions))
    expressions = [
        _format_expression(table, conditions, index, branches, average=average)
        for index in estimate_indices
    ]
    if table.objective and len(expressions) > 1:
        return sql_dialect.format_select_list(expressions, table.objective.output_names)
    return expressions[0]


def _format_expression(
    table: NodeTable,
    conditions: SqlConditions,
    estimate_index: int | None,
    branches: list[IfBranch],
    *,
    average: bool,
) -> str:
    """Return the expression for one estimate component or, if its index is None, for the class."""
    dialect = conditions.dialect
    expression = _format_case(table, dialect, estimate_index, branches)
    _validate_case_size(dialect, branches, expression)
    if average and needs_averaging(branches):
        average_expression = _format_average(table, conditions, estimate_index)
        expression = f"COALESCE({expression},\n{_AVERAGING_COMMENT}\n{average_expression})"
    return dialect.finalize_expression(expression, is_float=estimate_index is not None)


def _find_estimate_indices(table: NodeTable, class_label: Any, output: Any) -> Sequence[int | None]:
    """Return the index of each estimate component to export, or [None] for the predicted class."""
    output_index = None if output is None else _find_output_index(table, output)
    if class_label is not None:
        return [_find_class_index(table, class_label)]
    if table.classes or output is not None:
        return [output_index]
    return range(len(table.estimate_columns))


def _find_output_index(table: NodeTable, output: Any) -> int:
    """Return the index of the output that has the name `output` or, failing that, that index."""
    if table.classes:
        raise TreecraftError(
            f"output={output!r} is invalid: the model of {table.target.name!r} is a classifier. "
            "Omit output, or pass probability to select a class."
        )
    names = (table.objective and table.objective.output_names) or (table.target.name,)
    for keys in (names, list(map(str, range(len(names))))):
        if str(output) in keys:
            return keys.index(str(output))
    raise TreecraftError(
        f"Invalid output: the model has no output {output!r}. {format_suggestion(output, names)}"
    )


def _find_class_index(table: NodeTable, class_label: Any) -> int:
    if not table.classes:
        raise TreecraftError(
            f"probability={class_label!r} is invalid: the regression model of "
            f"{table.target.name!r} has no probabilities. Omit probability."
        )
    if class_label in table.classes:
        return table.classes.index(class_label)
    class_names = list(map(format_value, table.classes))
    if class_label in class_names:
        return class_names.index(class_label)
    raise TreecraftError(
        f"Invalid probability: the model has no class {class_label!r}. "
        f"{format_suggestion(class_label, class_names)}"
    )


def _format_case(
    table: NodeTable, dialect: SqlDialect, estimate_index: int | None, branches: list[IfBranch]
) -> str:
    """Return the CASE expression for rows that take one path; it is NULL for other rows."""

    def format_result(node: int | None) -> str:
        if node is None:
            return "NULL"
        if estimate_index is None:
            return dialect.format_literal(table.predictions[node])
        return dialect.format_double(table.estimate_columns[estimate_index][node])

    if len(branches) == 1:
        return format_result(branches[0].node)
    lines = ["CASE"]
    for nesting_depth, test, node, opens_block in branches:
        indent = "  " * nesting_depth
        result = "CASE" if opens_block else format_result(node)
        if test is None:
            lines += f"{indent}  ELSE {result}", f"{indent}END"
        else:
            lines.append(f"{indent}  WHEN {test} THEN {result}")
    return "\n".join(lines)


def _validate_case_size(dialect: SqlDialect, branches: list[IfBranch], expression: str) -> None:
    """Raise TreecraftError if the CASE `expression` exceeds the limits of `dialect`."""
    parser_stack_size = _PARSER_STACK_PER_CASE * max(branch.nesting_depth for branch in branches)
    max_parser_stack_size = dialect.max_parser_stack_size + _PARSER_STACK_OF_AVERAGING_QUERY
    if parser_stack_size > max_parser_stack_size or len(expression) > dialect.max_expression_length:
        raise dialect.build_limit_error("large", caused_by_averaging=False)


def _format_average(table: NodeTable, conditions: SqlConditions, estimate_index: int | None) -> str:
    """Return an expression that is also correct for rows that take several paths."""
    dialect = conditions.dialect
    if estimate_index is not None:
        return format_weighted_sums(table, conditions, [table.estimate_columns[estimate_index]])[0]
    labels = list(map(dialect.format_literal, table.classes))
    tolerance = dialect.format_double(PROBABILITY_TOLERANCE)
    if len(labels) == 2:
        # One sum of differences is half as long as a sum per class.
        margins = [
            second - first for first, second in zip(*table.decision_score_columns, strict=True)
        ]
        [margin] = format_weighted_sums(table, conditions, [margins])
        return f"CASE WHEN\n{margin}\n> {tolerance} THEN {labels[1]} ELSE {labels[0]} END"
    sums = format_weighted_sums(table, conditions, table.decision_score_columns)
    rows = (f"({index}, {sums[index]}, {label})" for index, label in enumerate(labels))
    return dialect.argmax_template.format(
        labels=", ".join(labels), sums=",\n".join(sums), rows=",\n".join(rows), tolerance=tolerance
    )
