"""Export of a model as a Python module that imports only the standard library."""

import ast
from collections.abc import Callable, Iterator

from treecraft.export.code import python_runtime
from treecraft.export.code.if_chain import (
    IfBranch,
    build_if_chain,
    get_missing_fractions,
    needs_averaging,
)
from treecraft.export.code.python_converters import format_converter, format_literal
from treecraft.export.code.source_bundling import bundle_source
from treecraft.model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
    MissingCondition,
)
from treecraft.model.estimates import PROBABILITY_TOLERANCE
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, require_model
from treecraft.model.splits import Gap, Multiway, Threshold
from treecraft.prediction.row_readers import get_row_readers

_INDENT = "    "
_LITERAL_NAMES = ("UTC", "date", "datetime", "time", "timedelta")

_MODULE_TEMPLATE = '''\
"""A decision tree, exported by treecraft. It requires Python 3.11 or later, and no packages."""

{imports}

TARGET = {target!r}
{label_constant}

{prediction_functions}


{helper_functions}


# The function that converts the values of each column.
COLUMNS = {{
{converters}}}
{node_constant}'''
_PREDICT_TEMPLATE = '''\
def predict(row):
    """Return the prediction for a mapping of column names to values, in which None is missing."""
    row = _convert_row(COLUMNS, row)
{if_chain}'''

# For a classifier in which every row takes one path.
_FIND_LEAF_TEMPLATE = '''\
def predict(row):
    """Return the prediction for a mapping of column names to values, in which None is missing."""
    return _find_leaf(row)[0]


def predict_proba(row):
    """Return the probability of each class."""
    return dict(zip(CLASSES, PROBABILITIES[_find_leaf(row)[1]]))


def _find_leaf(row):
    """Return the predicted class, and the key of its leaf in PROBABILITIES."""
    row = _convert_row(COLUMNS, row)
{if_chain}'''
_PROBABILITIES_TEMPLATE = """
# The probability of each class at each leaf.
PROBABILITIES = {{
{probabilities}}}
"""

# For a model in which a row can take several paths.
_NODES_TEMPLATE = """
# Each node's estimate, column, split type, threshold or branch index per category, children, and
# the fraction of a row with a missing value that each child receives.
NODES = [
{nodes}]
"""
_PREDICT_PROBA_FUNCTION = '''\
def predict_proba(row):
    """Return the probability of each class."""
    return dict(zip(CLASSES, _compute_estimate(NODES, _convert_row(COLUMNS, row))))'''
_AVERAGING_TEMPLATE = '''\
def _predict_by_averaging(row):
    """Return the prediction for a row that takes every branch at a missing or unseen value."""
{body}'''
_SELECT_CLASS_BODY = f"""\
    # An estimate ends with each class's score: its probability, or its negated expected cost.
    scores = _compute_estimate(NODES, row)[-len(CLASSES) :]
    min_tied_score = max(scores) - {PROBABILITY_TOLERANCE}
    for label, score in zip(CLASSES, scores):
        if score >= min_tied_score:
            return label"""
_ONE_OUTPUT_BODY = "    return _compute_estimate(NODES, row)[0]"
_SEVERAL_OUTPUTS_BODY = "    return tuple(_compute_estimate(NODES, row))"


def to_python(model: Model) -> str:
    """Return the source of a module with `predict(row)` and, for classes, `predict_proba(row)`.

    For several outputs, `predict` returns a tuple in the order of the module's `OUTPUTS`.

    >>> from treecraft import grow
    >>> exec(to_python(grow({"wind": [3, 9], "sail": ["yes", "no"]}, "sail")), module := {})
    >>> module["predict"]({"wind": 4}), module["predict_proba"]({"wind": None})
    ('yes', {'no': 0.5, 'yes': 0.5})
    """
    table = require_model(model).node_table
    converters = {name: format_converter(reader) for name, reader in get_row_readers(table).items()}
    branches = list(build_if_chain(table, _PythonSyntax()))
    has_averages = needs_averaging(branches)
    format_tree = _format_averaging_tree if has_averages else _format_single_path_tree
    prediction_functions, node_constant = format_tree(table, branches)
    helper_names = ["_convert_row", *["_compute_estimate"] * has_averages]
    for converter in converters.values():
        helper_names += (
            node.id for node in ast.walk(ast.parse(converter)) if isinstance(node, ast.Name)
        )
    helpers = bundle_source(python_runtime.__name__, [*_LITERAL_NAMES, *helper_names])
    return _MODULE_TEMPLATE.format(
        target=table.target.name,
        label_constant=_format_label_constant(table),
        prediction_functions=prediction_functions,
        imports="\n".join(helpers.imports),
        helper_functions="\n\n\n".join(helpers.definitions),
        converters="".join(f"{_INDENT}{name!r}: {code},\n" for name, code in converters.items()),
        node_constant=node_constant,
    )


def _format_label_constant(table: NodeTable) -> str:
    """Return the statement that lists the classes or the names of the outputs, if there are any."""
    if table.classes:
        return f"CLASSES = {format_literal(list(table.classes))}\n"
    output_names = list(table.objective.output_names) if table.objective else []
    return f"OUTPUTS = {format_literal(output_names)}\n" if output_names else ""


def _format_single_path_tree(table: NodeTable, branches: list[IfBranch]) -> tuple[str, str]:
    """Return the prediction functions, and their constant, if no row needs an average."""
    if not table.classes:
        return _format_predict_function(table, branches), ""
    if_chain = _generate_if_statements(
        branches, lambda node: f"{format_literal(table.predictions[node])}, {node}"
    )
    probabilities = "".join(
        f"{_INDENT}{node}: {tuple(map(float, table.estimates[node]))},\n"
        for node in sorted(branch.node for branch in branches if branch.node is not None)
    )
    return (
        _FIND_LEAF_TEMPLATE.format(if_chain="\n".join(if_chain)),
        _PROBABILITIES_TEMPLATE.format(probabilities=probabilities),
    )


def _format_averaging_tree(table: NodeTable, branches: list[IfBranch]) -> tuple[str, str]:
    """Return the prediction functions, and their constant, if a row can take several paths."""
    functions = [_format_predict_function(table, branches)]
    if table.classes:
        functions.append(_PREDICT_PROBA_FUNCTION)
        body = _SELECT_CLASS_BODY
    else:
        body = _ONE_OUTPUT_BODY if len(table.estimate_columns) == 1 else _SEVERAL_OUTPUTS_BODY
    functions.append(_AVERAGING_TEMPLATE.format(body=body))
    nodes = "".join(f"{_INDENT}{_format_node(table, node)},\n" for node in range(table.node_count))
    return "\n\n\n".join(functions), _NODES_TEMPLATE.format(nodes=nodes)


def _format_predict_function(table: NodeTable, branches: list[IfBranch]) -> str:
    if_chain = _generate_if_statements(
        branches, lambda node: format_literal(table.predictions[node])
    )
    return _PREDICT_TEMPLATE.format(if_chain="\n".join(if_chain))


class _PythonSyntax:
    """The `ConditionSyntax` of Python, for a mapping named `row`."""

    AND, OR = " and ", " or "

    def format_condition(self, condition: Condition, *, negate: bool = False) -> str:
        operand = f"row[{condition.column!r}]"
        match condition:
            case MissingCondition():
                return f"{operand} {'is not' if negate == condition.missing else 'is'} None"
            case IntervalCondition(upper_bound=None):
                operator, literal = "<=" if negate else ">", format_literal(condition.lower_bound)
            case IntervalCondition():
                operator, literal = ">" if negate else "<=", format_literal(condition.upper_bound)
            case CategoryCondition(values=(category,)):
                operator, literal = "!=" if negate else "==", format_literal(category)
            case _:
                categories = ", ".join(map(format_literal, condition.values))
                operator, literal = "not in" if negate else "in", f"{{{categories}}}"
        return f"{operand} {operator} {literal}"


def _generate_if_statements(
    branches: list[IfBranch], format_result: Callable[[int], str]
) -> Iterator[str]:
    """Yield the lines of an if-chain that returns `format_result(node)` at each final node."""
    for nesting_depth, test, node, opens_block in branches:
        indent = _INDENT * (nesting_depth + 1)
        if test is not None:
            yield f"{indent}if {test}:"
            indent += _INDENT
        if node is not None:
            yield f"{indent}return {format_result(node)}"
        elif not opens_block:
            yield f"{indent}return _predict_by_averaging(row)"


def _format_node(table: NodeTable, node: int) -> str:
    """Return the tuple for `node` that `python_runtime._compute_estimate` reads."""
    estimate, split = tuple(map(float, table.estimates[node])), table.splits[node]
    if table.costs:
        estimate += tuple(float(scores[node]) for scores in table.decision_score_columns)
    match split:
        case None:
            return f"({estimate}, None, 'leaf', None, (), ())"
        case Gap():
            split_type, split_argument = "missing_indicator", "None"
        case Threshold():
            split_type, split_argument = "threshold", format_literal(split.threshold)
        case _:
            stops_unseen_category = isinstance(split, Multiway) and split.missing is None
            split_type = "multiway" if stops_unseen_category else "grouping"
            split_argument = format_literal(table.category_branches[node])
    children = table.children[node]
    fractions = tuple(map(float, get_missing_fractions(table, node)))
    return (
        f"({estimate}, {split.column!r}, {split_type!r}, {split_argument}, {children}, {fractions})"
    )
