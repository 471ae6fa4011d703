"""A decision tree as parallel lists, which every function that reads a model addresses by index."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, compress, pairwise
from operator import not_
from typing import Any

from attrs import frozen

from treecraft.model.conditions import Condition
from treecraft.model.constraint_validation import validate_constraints
from treecraft.model.cost_matrix import CostMatrix, build_cost_matrix
from treecraft.model.estimates import (
    apply_class_weights,
    clip_to_monotonic,
    compute_class_proportions,
    compute_decision_scores,
    select_predictions,
    smooth_estimates,
    smooth_preserving_mean,
)
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.splits import Gap, Split
from treecraft.model.validation import require_split, require_summaries
from treecraft.model.values import Decision, NodeSummary, NodeValue
from treecraft.runtime.bulk_instances import create_instances, set_fields
from treecraft.runtime.gc_pause import pause_gc
from treecraft.table.kinds import Feature, Scalar, Task
from treecraft.tree import Leaf, Node, Tree
from treecraft.tree.limits import validate_expanded_size


@frozen(eq=False, repr=False)
class NodeTable:
    """A model's nodes in pre-order: each list has one item per node, and the root is node 0.

    The root's parent is -1, and a leaf's split is None. The fields after `summaries` are those of
    `Model`. The other lists are computed on first use. No list may be modified.

    >>> from treecraft import grow
    >>> table = grow({"x": [1, 2, 3, 4], "y": list("aaab")}, "y").node_table
    >>> table.parents, table.branch_fractions, table.predictions
    ([-1, 0, 0], [1.0, 0.75, 0.25], ['a', 'a', 'b'])
    """

    parents: list[int]
    child_counts: list[int]
    splits: list[Split | None]
    summaries: Sequence[NodeSummary]
    features: tuple[Feature, ...]
    target: Feature
    classes: tuple[Any, ...] = ()
    smoothing: float = 0.0
    class_weights: tuple[float, ...] = ()
    preserves_mean: bool = False
    costs: tuple[tuple[Any, Any, float], ...] = ()
    monotonic: tuple[tuple[str, int], ...] = ()
    objective: ObjectiveRecord | None = None

    @property
    def node_count(self) -> int:
        """The number of nodes, leaves included."""
        return len(self.parents)

    @property
    def task(self) -> Task:
        """Classification if there are `classes`, and otherwise regression."""
        return "classification" if self.classes else "regression"

    @cached_property
    def children(self) -> list[tuple[int, ...]]:
        """The children of each node, in branch order."""
        children: list[tuple[int, ...]] = [()] * self.node_count
        internal_nodes = compress(range(self.node_count), self.child_counts)
        order = tuple(sorted(range(self.node_count), key=self.parents.__getitem__))
        offsets = accumulate(filter(None, self.child_counts), initial=1)  # The root sorts first.
        with pause_gc():
            for node, (start, stop) in zip(internal_nodes, pairwise(offsets), strict=True):
                children[node] = order[start:stop]
        return children

    @cached_property
    def depths(self) -> list[int]:
        """The depth of each node; the root's is 0."""
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return depths

    @cached_property
    def subtree_ends(self) -> list[int]:
        """The index after each node's last descendant, which is its next sibling if it has one."""
        parents, ends = self.parents, list(range(1, self.node_count + 1))
        for node in range(self.node_count - 1, 0, -1):
            if ends[node] > ends[parents[node]]:
                ends[parents[node]] = ends[node]
        return ends

    @cached_property
    def leaf_counts(self) -> list[int]:
        """The number of leaves in each node's subtree."""
        leaves_before = list(accumulate(map(not_, self.child_counts), initial=0))
        return [
            leaves_before[end] - leaves_before[node] for node, end in enumerate(self.subtree_ends)
        ]

    @cached_property
    def conditions(self) -> list[Condition | None]:
        """The condition on the branch that leads to each node; None for the root."""
        with pause_gc():
            iterators: list[Any] = [split and iter(split.conditions) for split in self.splits]
            return [None, *[next(iterators[parent]) for parent in self.parents[1:]]]

    @cached_property
    def weights(self) -> list[float]:
        """The total weight of each node's training rows."""
        return [summary.weight for summary in self.summaries]

    @cached_property
    def branch_fractions(self) -> list[float]:
        """Each node's fraction of a row that is divided among its parent's branches."""
        parents, weights, splits = self.parents, self.weights, self.splits
        sibling_weights = [0.0] * self.node_count
        for weight, parent in zip(weights[1:], parents[1:], strict=True):
            sibling_weights[parent] += weight
        fractions = [1.0]
        for node, parent in enumerate(parents[1:], 1):
            missing_branch = getattr(splits[parent], "missing", None)
            if missing_branch is not None:
                fractions.append(float(node == self.children[parent][missing_branch]))
            elif sibling_weights[parent]:
                fractions.append(weights[node] / sibling_weights[parent])
            else:
                fractions.append(1 / self.child_counts[parent])
        return fractions

    @cached_property
    def estimate_columns(self) -> list[list[float]]:
        """The transpose of `estimates`: a list per class or, for regression, per output."""
        return self.clip_estimate_columns(self.unclipped_estimate_columns)

    @cached_property
    def uses_stored_estimates(self) -> bool:
        """Whether the estimate of at least one node is its summary's `smoothed_estimate`."""
        return bool(self.smoothing) and any(summary.smoothed_estimate for summary in self.summaries)

    @cached_property
    def unclipped_estimate_columns(self) -> list[list[float]]:
        """`estimate_columns` after smoothing, but before `monotonic` is enforced."""
        summaries: Sequence[Any] = self.summaries
        if self.objective:
            estimates = [
                (self.smoothing and summary.smoothed_estimate) or summary.estimate
                for summary in summaries
            ]
            return list(map(list, zip(*estimates, strict=True)))
        stored_columns = self._build_stored_estimate_columns()
        if self.uses_stored_estimates and None not in stored_columns[0]:
            return stored_columns
        if self.classes:
            columns = compute_class_proportions(self.weighted_counts, len(self.classes))
        else:
            columns = [[summary.mean for summary in summaries]]
            if self.smoothing and self.preserves_mean:
                return [
                    smooth_preserving_mean(
                        columns[0], self.weights, self.parents, self.smoothing, stored_columns[0]
                    )
                ]
        if not self.smoothing and all(self.weights):
            return columns
        return [
            smooth_estimates(column, self.weights, self.parents, self.smoothing or None, stored)
            for column, stored in zip(columns, stored_columns, strict=True)
        ]

    def _build_stored_estimate_columns(self) -> list[list[Any]]:
        """Return the transpose of the `smoothed_estimate` fields, with None for an empty one.

        The columns are empty unless `uses_stored_estimates` is true.
        """
        summaries = self.summaries if self.uses_stored_estimates else ()
        estimates = [summary.smoothed_estimate for summary in summaries]
        return [
            [float(estimate[index]) if estimate else None for estimate in estimates]
            for index in range(len(self.classes) or 1)
        ]

    @cached_property
    def estimates(self) -> list[tuple[float, ...]]:
        """Each node's smoothed probability for each class or, for regression, its outputs."""
        with pause_gc():
            return list(zip(*self.estimate_columns, strict=True))

    @cached_property
    def cost_matrix(self) -> CostMatrix:
        """`costs` by class index. For classification only."""
        return build_cost_matrix(self.costs, self.classes)

    @cached_property
    def decision_score_columns(self) -> list[list[float]]:
        """A list per class, of which the highest is predicted; `estimate_columns` without costs.

        The scores are linear in the probabilities, so they can be averaged over branches.
        """
        if not self.costs:
            return self.estimate_columns
        scores = [
            compute_decision_scores(estimate, self.cost_matrix) for estimate in self.estimates
        ]
        return list(map(list, zip(*scores, strict=True)))

    @cached_property
    def predictions(self) -> list[Any]:
        """The class, number or tuple of several outputs that each node predicts."""
        return select_predictions(self.decision_score_columns, self.classes)

    @cached_property
    def weighted_counts(self) -> list[Sequence[float]]:
        """Each node's class counts times `class_weights`. For classification only."""
        summaries: Sequence[Any] = self.summaries
        if not self.class_weights:
            return [summary.counts for summary in summaries]
        return [apply_class_weights(summary.counts, self.class_weights) for summary in summaries]

    @cached_property
    def category_branches(self) -> list[dict[Scalar, int]]:
        """For each node, the branch index of each category; empty for other types of split."""
        no_categories: dict[Scalar, int] = {}
        return [
            {category: branch for branch, group in enumerate(groups) for category in group}
            if (groups := getattr(split, "groups", ()))
            else no_categories
            for split in self.splits
        ]

    @cached_property
    def features_by_name(self) -> dict[str, Feature]:
        """`features`, indexed by name."""
        return {feature.name: feature for feature in self.features}

    def predict_from_estimate(self, estimate: Iterable[float]) -> Any:
        """Return the class, number or tuple that one estimate predicts."""
        if self.costs:
            estimate = compute_decision_scores(list(estimate), self.cost_matrix)
        return select_predictions([[component] for component in estimate], self.classes)[0]

    def clip_estimate_columns(self, columns: list[list[float]]) -> list[list[float]]:
        """Return estimate `columns` for this tree, clipped so that they satisfy `monotonic`."""
        if not self.monotonic:
            return columns
        weights = list(map(sum, self.weighted_counts)) if self.class_weights else self.weights
        clipped = clip_to_monotonic(columns[-1], weights, self.parents, self._ordered_children)
        return [[1 - value for value in clipped], clipped] if self.classes else [clipped]

    @cached_property
    def _ordered_children(self) -> dict[int, tuple[int, int]]:
        """For each constrained split, the child that must predict less, and then the other."""
        directions, ordered_children = dict(self.monotonic), {}
        for node, split in enumerate(self.splits):
            if split and split.column in directions and not isinstance(split, Gap):
                children = node + 1, self.subtree_ends[node + 1]
                is_ordered = self.features_by_name[split.column].ordered
                has_true_first = not is_ordered and getattr(split, "groups", ())[:1] == ((True,),)
                is_reversed = has_true_first != (directions[split.column] < 0)
                ordered_children[node] = children[::-1] if is_reversed else children
        return ordered_children

    def build_tree(self) -> Tree[NodeValue]:
        """Return the nodes as `Leaf` and `Node` objects."""
        splits = list(compress(self.splits, self.child_counts))
        internal_summaries = compress(self.summaries, self.child_counts)
        leaf_summaries = compress(self.summaries, map(not_, self.child_counts))
        with pause_gc():
            values = create_instances(
                Decision, len(splits), split=splits, summary=internal_summaries
            )
            nodes: list[Any] = create_instances(Node, len(splits), value=values)
            leaves: list[Any] = create_instances(
                Leaf, self.node_count - len(splits), value=leaf_summaries
            )
            return _link_nodes(self.child_counts, nodes, leaves)


def _link_nodes(child_counts: list[int], nodes: list[Any], leaves: list[Any]) -> Tree[NodeValue]:
    """Set the children of `nodes`, and return the root. All three lists are in pre-order."""
    subtrees: list[Tree[NodeValue]] = []
    push, pop, children = subtrees.append, subtrees.pop, []
    get_leaf, get_node = reversed(leaves).__next__, reversed(nodes).__next__
    for child_count in reversed(child_counts):
        if not child_count:
            push(get_leaf())
            continue
        children.append(
            (pop(), pop()) if child_count == 2 else tuple([pop() for _ in range(child_count)])
        )
        push(get_node())
    set_fields(Node, nodes, children=reversed(children))
    return pop()


def build_node_table(
    tree: Tree[Any],
    features: tuple[Feature, ...],
    target: Feature,
    classes: tuple[Any, ...],
    objective: ObjectiveRecord | None,
    **other_fields: Any,
) -> NodeTable:
    """Return the table for the fields of a `Model`, or raise TreecraftError if they are invalid."""
    validate_expanded_size(tree)
    values, parents, child_counts = _list_nodes(tree)
    summaries = require_summaries(values, target, len(classes), objective)
    features_by_name = {feature.name: feature for feature in features}
    splits = [
        require_split(value, child_count, features_by_name) if child_count else None
        for value, child_count in zip(values, child_counts, strict=True)
    ]
    table = NodeTable(
        parents,
        child_counts,
        splits,
        summaries,
        features,
        target,
        classes,
        objective=objective,
        **other_fields,
    )
    validate_constraints(table, features_by_name, splits)
    return table


def _list_nodes(tree: Any) -> tuple[list[Any], list[int], list[int]]:
    """Return the value, parent and child count of each node; a non-tree counts as a leaf."""
    values: list[Any] = []
    parents, child_counts, subtree_stack, parent_stack = [], [], [tree], [-1]
    while subtree_stack:
        subtree = subtree_stack.pop()
        parents.append(parent_stack.pop())
        if children := getattr(subtree, "children", ()):
            subtree_stack += children[::-1]
            parent_stack += [len(values)] * len(children)
        values.append(getattr(subtree, "value", subtree))
        child_counts.append(len(children))
    return values, parents, child_counts
