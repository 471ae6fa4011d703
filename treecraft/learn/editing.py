"""Manual edits of a model. Each returns a new model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.hooks.model_objective import attach_objective
from treecraft.hooks.registry import CriterionSpec
from treecraft.learn.cross_validation import get_smoothing_grid
from treecraft.learn.growing import GREEDY_SEARCH, build_growth_config
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, build_model, require_model
from treecraft.model.splits import Gap, Grouping, Split, Threshold
from treecraft.model.values import Decision, NodeValue
from treecraft.prediction.aggregation import compute_node_summaries, update_missing_by_default
from treecraft.prediction.batch import compute_row_assignments
from treecraft.pruning.losses import compute_summed_node_losses, remove_costs
from treecraft.pruning.objective_losses import compute_vector_summaries, encode_labeled_rows
from treecraft.search.interfaces import MissingStrategy
from treecraft.table.columns import Array, Column, Dataset, Table
from treecraft.table.dataset import get_sample_weights
from treecraft.table.kinds import Feature
from treecraft.table.scalars import cast_scalar
from treecraft.table.sources import create_source
from treecraft.tree import Leaf, Node, Tree, preorder, replace, subtree, update


def collapse(path: Iterable[int], model: Model) -> Model:
    """Replace the subtree at `path`, a sequence of child indices, by a leaf.

    >>> from treecraft import grow
    >>> collapse((1,), grow({"x": range(6), "y": list("aaabba")}, "y"))
    <Model of 'y' with 2 leaves>
    """
    tree = update(path, lambda node: Leaf(node.value.summary), require_model(model).tree)
    return evolve(model, tree=tree)


def recount(
    model: Model,
    data: Any,
    target: Any = None,
    *,
    weights: Any = None,
    criterion: CriterionSpec | None = None,
) -> Model:
    """Keep the splits of `model`, and recompute its counts or means from `data`.

    `criterion` is the model's objective, if it is a loaded model's and no plugin has its name.

    >>> from treecraft import grow
    >>> model = grow({"x": [1, 2], "y": ["a", "b"]}, "y")
    >>> recounted = recount(model, {"x": [0, 5, 7], "y": list("aab")})
    >>> [leaf.value.counts for leaf in recounted.tree.children]
    [(1.0, 0.0), (1.0, 1.0)]
    """
    node_table = attach_objective(require_model(model), criterion).node_table
    dataset = _encode_with_known_classes(node_table, data, target, weights)
    smoothing = _rescale_smoothing(node_table, get_sample_weights(dataset))
    compute_summaries = compute_vector_summaries if node_table.objective else compute_node_summaries
    summaries = compute_summaries(evolve(node_table, smoothing=smoothing), dataset)
    splits = update_missing_by_default(node_table, dataset)
    return build_model(evolve(node_table, splits=splits, summaries=summaries, smoothing=smoothing))


def _rescale_smoothing(node_table: NodeTable, weights: Array) -> float:
    """Return the smoothing, scaled down if it was chosen for much larger weights than `weights`."""
    smoothing, training_weight = node_table.smoothing, node_table.summaries[0].weight
    if (
        smoothing > 2 * max(get_smoothing_grid(node_table)) * weights.mean()
        and weights.sum() < training_weight
    ):
        return float(smoothing * weights.sum() / training_weight)
    return smoothing


def _encode_with_known_classes(
    node_table: NodeTable, data: Any, target: Any, weights: Any
) -> Dataset:
    dataset = encode_labeled_rows(node_table, data, target, weights)
    if unseen_classes := dataset.target.categories[len(node_table.classes) :]:
        raise TreecraftError(
            f"The target has the class {unseen_classes[0]!r}, which the model does not know. "
            "Leave those rows out, or fit a new model."
        )
    return dataset


def force_split(
    path: Iterable[int],
    column: str,
    model: Model,
    data: Any,
    target: Any = None,
    *,
    threshold: Any = None,
    multiway: bool = False,
    missing_strategy: MissingStrategy | None = None,
    weights: Any = None,
    criterion: CriterionSpec | None = None,
) -> Model:
    """Replace the subtree at `path` by one split on `column`, and recount the model on `data`.

    `missing_strategy` is "learned" or "fractional", or None for that of `model`. `criterion` is as
    for `recount`.

    >>> from treecraft import grow, render
    >>> data = {"x": [1, 2, 3, 4], "age": [10, 30, 20, 40], "y": list("aabb")}
    >>> print(render(force_split((), "age", grow(data, "y"), data, threshold=18)))
    y: a 50% (a 2, b 2)
    ├── age <= 18: a 100% (a 1)
    └── age > 18: b 67% (a 1, b 2)
    """
    feature = _find_feature(require_model(model), column)
    model = attach_objective(model, criterion)
    criterion = model.objective.definition if model.objective else criterion
    strategy = _infer_missing_strategy(model) if missing_strategy is None else missing_strategy
    config = build_growth_config(
        model.task, criterion, stop="max_depth=1", multiway=multiway, missing_strategy=strategy
    )
    constraints = tuple(item for item in model.monotonic if item[0] == column)
    path = tuple(path) if isinstance(path, Iterator) else path
    # A temporary missing-indicator split causes the column to be read, and sends the rows that
    # have a value in it to one child.
    indicator_stump = _build_stump(Gap(column), subtree(path, model.tree).value)
    temporary = evolve(model, tree=replace(path, indicator_stump, model.tree))
    dataset = _encode_with_known_classes(temporary.node_table, data, target, weights)
    node = next(i for i, tree in enumerate(preorder(temporary.tree)) if tree is indicator_stump)
    value_rows, all_rows = _select_node_rows(temporary.node_table, dataset, node, column)
    node_rows = all_rows if strategy == "learned" else value_rows
    if threshold is None:
        if constraints and feature.ordered:
            node_rows = _restore_category_order(node_rows, model.node_table, data)
        stump = GREEDY_SEARCH.build_tree(
            node_rows, evolve(config, monotonic=constraints)
        ).build_tree()
    else:
        split = _build_threshold_split(feature, threshold)
        if strategy == "learned":
            split = _select_missing_branch(split, model, node_rows)
        stump = _build_stump(split, indicator_stump.value)
        stump = recount(evolve(model, tree=stump), node_rows).tree
    if not stump.children:
        if value_rows.table.row_count == all_rows.table.row_count:
            qualifier = " that satisfies its monotonic constraint" if constraints else ""
            raise TreecraftError(
                f"The rows at that node allow no split on {column!r}{qualifier}. Choose another "
                f"column or node{'' if feature.categorical else ', or give a threshold'}."
            )
        stump = indicator_stump
    if feature.kind == "integer" and isinstance(getattr(stump.value, "threshold", None), float):
        model = _widen_integer_feature(feature, model)
    return recount(evolve(model, tree=replace(path, stump, model.tree)), dataset)


def _find_feature(model: Model, column: str) -> Feature:
    features = {feature.name: feature for feature in model.features}
    if column not in features:
        suggestion = format_suggestion(column, features)
        raise TreecraftError(f"The model has no column {column!r}. {suggestion}")
    return features[column]


def _build_stump(split: Split, value: NodeValue) -> Tree[NodeValue]:
    """Return a binary split whose three nodes all have the summary of `value`."""
    return Node(Decision(split, value.summary), (Leaf(value.summary), Leaf(value.summary)))


def _infer_missing_strategy(model: Model) -> MissingStrategy:
    """Return the strategy of the model's splits or, if they show none, that of its learner."""
    splits = filter(None, model.node_table.splits)
    if missing_branches := [split.missing for split in splits if not isinstance(split, Gap)]:
        return "fractional" if set(missing_branches) == {None} else "learned"
    # Only `fit` smooths, and it always does unless the target is constant.
    is_constant = not compute_summed_node_losses(remove_costs(model.node_table))[0]
    return "learned" if model.smoothing or is_constant else "fractional"


def _select_node_rows(
    node_table: NodeTable, dataset: Dataset, gap_node: int, column: str
) -> tuple[Dataset, Dataset]:
    """Return `column` for the rows at `gap_node` that have a value in it, and for all its rows."""
    rows, nodes, fractions = compute_row_assignments(node_table, dataset.table)
    weights = get_sample_weights(dataset)[rows] * fractions
    [values] = [values for values in dataset.table.columns if values.feature.name == column]

    def select_rows(end_nodes: Sequence[int]) -> Dataset:
        mask = np.isin(nodes, end_nodes)
        table = Table((values.take(rows[mask]),), int(mask.sum()))
        return evolve(dataset.take(rows[mask]), table=table, weights=weights[mask])

    children = node_table.children[gap_node]
    if children[0] not in nodes:
        raise TreecraftError(f"No row at that node has a value for {column!r}. Choose another.")
    return select_rows(children[:1]), select_rows(children)


def _restore_category_order(node_rows: Dataset, node_table: NodeTable, data: Any) -> Dataset:
    """Return `node_rows` with its one column's categories in the order of the model's splits.

    If the column has no split, `data` must declare the order.
    """
    [column] = node_rows.table.columns
    name = column.feature.name
    for split in node_table.splits:
        if isinstance(split, Grouping) and split.column == name:
            order = split.groups[0] + split.groups[1]
            indices = {category: index for index, category in enumerate(order)}
            lookup = np.array([*(indices.get(category, -1) for category in column.categories), -1])
            column = Column(column.feature, lookup.astype(np.int32)[column.values], order)
            return evolve(node_rows, table=Table((column,), node_rows.table.row_count))
    if isinstance(data, Dataset) or create_source(data).column(name).feature.ordered:
        return node_rows
    raise TreecraftError(
        f"{name!r} has a monotonic constraint, but neither the model's splits nor the data give "
        "the order of its categories. Pass it as an ordered categorical column."
    )


def _select_missing_branch(split: Threshold, model: Model, node_rows: Dataset) -> Threshold:
    """Return `split` with the `missing` branch of least loss or, in a tie, the larger branch."""

    def rank_branch(branch: int) -> tuple[float, float]:
        stump = _build_stump(evolve(split, missing=branch), model.tree.value)
        table = recount(evolve(model, tree=stump, costs=()), node_rows).node_table
        return sum(compute_summed_node_losses(table)[1:]), -table.weights[1 + branch]

    # `recount` later clears `missing_by_default` if a row has a missing value.
    return evolve(split, missing=min((0, 1), key=rank_branch), missing_by_default=True)


def _build_threshold_split(feature: Feature, threshold: Any) -> Threshold:
    if feature.categorical:
        raise TreecraftError(f"{feature.name!r} holds categories, so it takes no threshold.")
    value = cast_scalar(feature, threshold)
    if value is None or value in (-np.inf, np.inf):
        raise TreecraftError(
            f"threshold is {threshold!r}. Give a finite value of {feature.name!r}."
        )
    return Threshold(feature.name, value)


def _widen_integer_feature(integer_feature: Feature, model: Model) -> Model:
    """Return `model` with the kind "number" for a feature that gets a fractional threshold."""
    features = tuple(
        evolve(feature, kind="number") if feature is integer_feature else feature
        for feature in model.features
    )
    return evolve(model, features=features)
