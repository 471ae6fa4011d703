"""Converting a fitted scikit-learn tree to a model."""

import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.model.estimates import PROBABILITY_TOLERANCE
from treecraft.model.record import Model
from treecraft.model.splits import Gap, Grouping, Split, Threshold
from treecraft.model.values import Decision, Moments, NodeSummary, NodeValue, Tally
from treecraft.table.columns import Array
from treecraft.table.kinds import Feature
from treecraft.table.scalars import convert_to_python_scalar, get_scalar_kind
from treecraft.table.sources import generate_column_names
from treecraft.tree import unfold

# scikit-learn's `split_kind` for categories that are grouped by a seeded hash, not by a bitset.
_HASHED_SPLIT_KIND = 2
_BITSET_WORD_BITS = 32
_COUNT_ROUNDING_TOLERANCE = 1e-12  # A count this close to an integer, relatively, is rounded.
_VARIANCE_CRITERIA = ("squared_error", "friedman_mse")  # Their impurity is the variance.


def from_sklearn(estimator: Any, *, names: Iterable[str] | None = None, target: str = "y") -> Model:
    """Return a model that predicts the same as a fitted scikit-learn tree with columns `names`.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from treecraft import predict
    >>> estimator = DecisionTreeClassifier().fit([[3], [9], [8]], ["yes", "no", "no"])
    >>> predict(from_sklearn(estimator, names=["wind"]), {"wind": [4, None]}).tolist()
    ['yes', 'no']
    """
    tree = _require_fitted_tree(estimator)
    column_names = _resolve_column_names(estimator, names)
    categories = _extract_categories(estimator, column_names)
    labels = getattr(estimator, "classes_", ())
    classes = tuple(convert_to_python_scalar(target, label) for label in labels)
    summaries = _build_class_counts(tree) if classes else _build_moments(tree, estimator.criterion)
    splits = _convert_splits(tree.__getstate__()["nodes"], column_names, categories)
    children = list(zip(tree.children_left.tolist(), tree.children_right.tolist(), strict=True))

    def expand_node(node: int) -> tuple[NodeValue, Sequence[int]]:
        if node not in splits:
            return summaries[node], ()
        return Decision(splits[node], summaries[node]), children[node]

    features = tuple(_build_feature(name, categories.get(name)) for name in column_names)
    return Model(unfold(expand_node, 0), features, _build_feature(target, classes), classes)


def _require_fitted_tree(estimator: Any) -> Any:
    if not hasattr(estimator, "tree_"):
        raise TreecraftError(
            f"This {type(estimator).__name__} is not a fitted scikit-learn tree. Call its fit() "
            "first, or pass the tree within it, such as pipeline[-1] or forest.estimators_[0]."
        )
    if estimator.n_outputs_ > 1:
        raise TreecraftError(
            f"The tree predicts {estimator.n_outputs_} targets, but from_sklearn converts only "
            "one. Fit a tree for each target, or use TreeRegressor."
        )
    return estimator.tree_


def _resolve_column_names(estimator: Any, names: Iterable[str] | None) -> list[str]:
    column_count = estimator.n_features_in_
    default_names = getattr(estimator, "feature_names_in_", generate_column_names(column_count))
    column_names = list(map(str, default_names if names is None else names))
    if not len(column_names) == len(set(column_names)) == column_count:
        raise TreecraftError(
            f"The tree has {column_count} columns, so `names` needs {column_count} distinct "
            f"names, not {reprlib.repr(column_names)}."
        )
    return column_names


def _build_feature(name: str, categories: Sequence[Any] | None) -> Feature:
    if not categories:
        return Feature(name, "number")
    return Feature(name, get_scalar_kind(categories[0]), categorical=True)


def _extract_categories(estimator: Any, column_names: list[str]) -> dict[str, list[Any]]:
    """Return the categories of each categorical column, in the order of scikit-learn's codes."""
    categorical_mask = getattr(estimator, "is_categorical_", None)
    if categorical_mask is None:
        return {}
    encoder = estimator._categorical_encoder
    if encoder is None:
        raise TreecraftError(
            "The tree belongs to an ensemble, which holds the names of its categories. "
            "Fit a tree outside the ensemble."
        )
    categorical_names = [column_names[index] for index in np.flatnonzero(categorical_mask)]
    return {
        name: _convert_categories(name, categories)
        for name, categories in zip(categorical_names, encoder.categories_, strict=True)
    }


def _convert_categories(column_name: str, categories: Sequence[Any]) -> list[Any]:
    """Return `categories` as Python scalars, without NaN."""
    if any(category is None for category in categories):
        raise TreecraftError(
            f"The tree distinguishes None from NaN in column {column_name!r}, but a model treats "
            "both as missing. Replace None by NaN, and fit the tree again."
        )
    return [
        convert_to_python_scalar(column_name, category)
        for category in categories
        if category == category
    ]


def _convert_splits(
    nodes: Array, column_names: list[str], categories: dict[str, list[Any]]
) -> dict[int, Split]:
    """Return the split of each internal node in scikit-learn's `nodes`, by node index."""
    internal_indices = np.flatnonzero(nodes["left_child"] >= 0)
    internal_nodes = nodes[internal_indices]
    thresholds = _convert_float32_thresholds(internal_nodes["threshold"]).tolist()
    splits: dict[int, Split] = {}
    for node_index, node, threshold in zip(
        internal_indices.tolist(), internal_nodes, thresholds, strict=True
    ):
        column = column_names[node["feature"]]
        missing_branch = 0 if node["missing_go_to_left"] else 1
        if column in categories:
            groups = _partition_categories(node, categories[column])
            splits[node_index] = Grouping(column, groups, missing=missing_branch)
        elif threshold == np.inf and missing_branch == 1:
            splits[node_index] = Gap(column)
        else:
            splits[node_index] = Threshold(column, threshold, missing=missing_branch)
    return splits


def _convert_float32_thresholds(thresholds: Array) -> Array:
    """Return, for each threshold, the greatest float64 whose float32 rounding does not exceed it.

    scikit-learn rounds a value to float32 before it compares, and treecraft does not.
    """
    nearest = thresholds.astype(np.float32)
    floors = np.where(nearest <= thresholds, nearest, np.nextafter(nearest, -np.inf))
    midpoints = (floors.astype(np.float64) + np.nextafter(floors, np.inf)) / 2
    rounds_down = midpoints.astype(np.float32) == floors
    return np.where(rounds_down, midpoints, np.nextafter(midpoints, -np.inf))


def _partition_categories(node: Any, categories: list[Any]) -> tuple[tuple[Any, ...], ...]:
    """Return the categories of the left branch and those of the right branch."""
    bitset_words = node["left_cat_bitset"].tolist()
    codes = range(len(categories))
    if node["split_kind"] == _HASHED_SPLIT_KIND:
        from sklearn.tree._utils import _py_mix_uint32

        seed = bitset_words[0]
        goes_left = [_py_mix_uint32(seed ^ code) & 1 for code in codes]
    else:
        bit_positions = [divmod(code, _BITSET_WORD_BITS) for code in codes]
        goes_left = [bitset_words[word] >> bit & 1 for word, bit in bit_positions]
    left_group = tuple(categories[code] for code in codes if goes_left[code])
    right_group = tuple(categories[code] for code in codes if not goes_left[code])
    return left_group, right_group


def _build_class_counts(tree: Any) -> list[NodeSummary]:
    proportions, weights = tree.value[:, 0], tree.weighted_n_node_samples
    counts = proportions * weights[:, None]
    is_integer = np.isclose(counts, counts.round(), rtol=_COUNT_ROUNDING_TOLERANCE, atol=0)
    counts = np.where(is_integer, counts.round(), counts)
    # treecraft selects the first of the classes that tie within a tolerance, while scikit-learn
    # has no tolerance. Where they would differ, scikit-learn's class gets enough weight to win.
    tie_margin = 2 * PROBABILITY_TOLERANCE
    predicted_classes = proportions.argmax(axis=1)
    is_tied = proportions >= proportions.max(axis=1, keepdims=True) - tie_margin
    differing_nodes = np.flatnonzero(is_tied.argmax(axis=1) != predicted_classes)
    extra_weights = tie_margin * weights[differing_nodes]
    counts[differing_nodes, predicted_classes[differing_nodes]] += extra_weights
    return [Tally(tuple(node_counts)) for node_counts in counts.tolist()]


def _build_moments(tree: Any, criterion: str) -> list[NodeSummary]:
    variances = tree.impurity.clip(0) * (criterion in _VARIANCE_CRITERIA)
    moments = np.column_stack([tree.weighted_n_node_samples, tree.value[:, 0, 0], variances])
    return [Moments(*node_moments) for node_moments in moments.tolist()]
