"""The SQL for a row that takes several branches: a weighted sum in which each node occurs once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from toolz import partition_all

from treecraft.export.code.if_chain import get_branch_condition, get_missing_fractions
from treecraft.export.code.sql_conditions import SqlConditions
from treecraft.model.conditions import MissingCondition
from treecraft.model.node_table import NodeTable
from treecraft.model.splits import Grouping, Multiway, Split

# Engines count each `+` as a level of nesting, so a longer sum is divided into groups.
_MAX_TERMS_PER_SUM = 16

# A CASE that skips a subtree whose weight is 0 adds nesting, so only a large subtree gets one:
# it needs this many leaves, and this fraction of all leaves.
_MIN_SKIPPED_LEAF_COUNT = 32
_MIN_SKIPPED_LEAF_FRACTION = 1 / 64

# The dialects reject this character in names and values, so only placeholders contain it.
_PLACEHOLDER_DELIMITER = "\0"


class _Term(NamedTuple):
    """An SQL expression, the depth of its syntax tree, and the parser stack size that it needs."""

    text: str
    expression_depth: int = 0
    parser_stack_size: int = 0


def format_weighted_sums(
    table: NodeTable, conditions: SqlConditions, value_columns: Sequence[Sequence[float]]
) -> list[str]:
    """Return one SQL expression per list in `value_columns`, which has a value for each node.

    The expression averages the values of the nodes at which a row ends, weighted by row fraction.
    """
    # The expressions differ only in their numbers, so one template serves all of them.
    builder, dialect = _TemplateBuilder(table, conditions, value_columns), conditions.dialect
    parts = builder.build_template().split(_PLACEHOLDER_DELIMITER)
    placeholder_values = [builder.placeholder_values[int(index)] for index in parts[1::2]]
    expressions = []
    for values in zip(*placeholder_values, strict=True):
        parts[1::2] = map(dialect.format_double, values)
        expressions.append("".join(parts))
        if len(expressions[-1]) * len(value_columns) > dialect.max_expression_length:
            raise dialect.build_limit_error("large", caused_by_averaging=True)
    return expressions


class _TemplateBuilder:
    """Builds the weighted sum with a placeholder, an index in `placeholder_values`, per value."""

    def __init__(
        self, table: NodeTable, conditions: SqlConditions, value_columns: Sequence[Sequence[float]]
    ) -> None:
        self.placeholder_values: list[Sequence[float]] = []
        self._table = table
        self._conditions = conditions
        self._dialect = conditions.dialect
        self._node_values = list(zip(*value_columns, strict=True))
        self._subtree_sums: dict[int, _Term] = {}
        self._min_skipped_leaf_count = max(
            _MIN_SKIPPED_LEAF_COUNT, int(table.leaf_counts[0] * _MIN_SKIPPED_LEAF_FRACTION)
        )

    def build_template(self) -> str:
        """Return the sum for the whole tree, whose root must not be a leaf."""
        for node in reversed(range(self._table.node_count)):  # Children precede their parent.
            if self._table.child_counts[node]:
                self._subtree_sums[node] = _sum_terms(list(self._generate_terms(node)))
                self._validate_nesting_limits(self._subtree_sums[node])
        return self._subtree_sums[0].text

    def _generate_terms(self, node: int) -> Iterator[_Term]:
        """Yield a term for each internal child of `node`, largest first, and one for its leaves."""
        table, children = self._table, self._table.children[node]
        fractions = get_missing_fractions(table, node)
        internal_branches = [
            branch for branch, child in enumerate(children) if table.child_counts[child]
        ]
        internal_branches.sort(key=lambda branch: -table.leaf_counts[children[branch]])
        for branch in internal_branches:
            child, fraction = children[branch], self._dialect.format_double(fractions[branch])
            weight = self._format_branch_case(node, {branch: "1"}, fraction, "0")
            # A guard adds nesting, so the largest branch, which tends to be deepest, gets none.
            can_skip = (
                branch != internal_branches[0]
                and table.leaf_counts[child] >= self._min_skipped_leaf_count
            )
            yield _multiply_term(self._subtree_sums.pop(child), weight, skip_if_zero=can_skip)
        if len(internal_branches) < len(children) or isinstance(table.splits[node], Multiway):
            yield _Term(self._format_leaf_term(node, fractions))

    def _format_leaf_term(self, node: int, fractions: list[float]) -> str:
        """Return the term for the part of a row that ends at `node` or at a leaf child of it."""
        branch_results = dict.fromkeys(range(len(fractions)), "0")
        weighted_sums = [0.0] * len(self._node_values[node])
        for branch, child in enumerate(self._table.children[node]):
            if not self._table.child_counts[child]:
                branch_results[branch] = self._add_placeholder(self._node_values[child])
                for index, value in enumerate(self._node_values[child]):
                    weighted_sums[index] += fractions[branch] * value
        all_branches_result = self._add_placeholder(weighted_sums)
        no_branch_result = self._add_placeholder(self._node_values[node])
        return self._format_branch_case(node, branch_results, all_branches_result, no_branch_result)

    def _format_branch_case(
        self,
        node: int,
        branch_results: Mapping[int, str],
        all_branches_result: str,
        no_branch_result: str,
    ) -> str:
        """Return a CASE expression that selects a result by the branch of `node` that a row takes.

        A branch that is not in `branch_results` gives 0, and `no_branch_result` must then be 0 too.
        """
        split, children = self._table.splits[node], self._table.children[node]
        assert split is not None
        clauses = []
        if not _treats_unseen_as_missing(split):  # Otherwise ELSE applies to a missing value.
            missing_test = self._conditions.format_condition(MissingCondition(split.column, True))
            clauses.append(f"WHEN {missing_test} THEN {all_branches_result}")
        if isinstance(split, Multiway):
            if split.missing in branch_results:  # ELSE is then for unseen categories only.
                branch_results = {**dict.fromkeys(range(len(children)), "0"), **branch_results}
            for branch, result in branch_results.items():
                clauses.append(self._format_when_clause(children[branch], result))
            else_result = no_branch_result if split.missing is None else all_branches_result
        else:
            clauses.append(self._format_when_clause(children[0], branch_results.get(0, "0")))
            else_result = branch_results.get(1, "0")
            if isinstance(split, Grouping):  # An unseen category takes both branches.
                clauses.append(self._format_when_clause(children[1], else_result))
                else_result = all_branches_result
        return f"CASE {' '.join(clauses)} ELSE {else_result} END"

    def _format_when_clause(self, child: int, result: str) -> str:
        test = self._conditions.format_condition(get_branch_condition(self._table, child))
        return f"WHEN {test} THEN {result}"

    def _add_placeholder(self, values: Sequence[float]) -> str:
        """Store `values`, which has one number per expression, and return its placeholder."""
        self.placeholder_values.append(values)
        index = len(self.placeholder_values) - 1
        return f"{_PLACEHOLDER_DELIMITER}{index}{_PLACEHOLDER_DELIMITER}"

    def _validate_nesting_limits(self, term: _Term) -> None:
        if (
            term.expression_depth > self._dialect.max_expression_depth
            or term.parser_stack_size > self._dialect.max_parser_stack_size
        ):
            raise self._dialect.build_limit_error("deep", caused_by_averaging=True)


def _treats_unseen_as_missing(split: Split) -> bool:
    return isinstance(split, Grouping) or (
        isinstance(split, Multiway) and split.missing is not None
    )


def _multiply_term(term: _Term, weight: str, *, skip_if_zero: bool) -> _Term:
    """Return `term` times `weight`; with `skip_if_zero`, a weight of 0 prevents its evaluation."""
    text, expression_depth, parser_stack_size = term
    if not skip_if_zero:
        return _Term(f"({text})\n* {weight}", expression_depth + 1, parser_stack_size + 1)
    # CASE and `*` each add a level, and the parser stacks four symbols up to ELSE.
    guarded_text = f"CASE WHEN {weight} = 0 THEN 0 ELSE\n{text}\nEND"
    return _Term(f"{guarded_text} * {weight}", expression_depth + 2, parser_stack_size + 4)


def _sum_terms(terms: list[_Term]) -> _Term:
    """Return the sum of `terms`, in parenthesized groups of at most `_MAX_TERMS_PER_SUM`."""
    while len(terms) > _MAX_TERMS_PER_SUM:
        group_sums = map(_join_terms, partition_all(_MAX_TERMS_PER_SUM, terms))
        terms = [
            _Term(f"({text})", expression_depth, parser_stack_size + 1)
            for text, expression_depth, parser_stack_size in group_sums
        ]
    return _join_terms(terms)


def _join_terms(terms: Sequence[_Term]) -> _Term:
    """Return `terms` joined by `+`."""
    # `+` is left-associative, so the first two terms are the deepest in the syntax tree.
    depths = [
        term.expression_depth + len(terms) - max(index, 1) for index, term in enumerate(terms)
    ]
    # After the first term, the parser's stack also holds the partial sum and a `+`.
    stack_sizes = [terms[0].parser_stack_size, *[term.parser_stack_size + 2 for term in terms[1:]]]
    return _Term("\n+ ".join([term.text for term in terms]), max(depths), max(stack_sizes))
