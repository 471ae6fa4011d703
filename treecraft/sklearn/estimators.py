"""treecraft's learner as scikit-learn estimators.

Pickles refer to the estimators by module and name, so neither these nor their attributes can
change.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from attrs import define, fields

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
except ModuleNotFoundError as error:
    error.add_note("treecraft.sklearn needs scikit-learn, which the extra 'sklearn' installs.")
    raise

from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from treecraft.builtin import pruners, stopping
from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Objective
from treecraft.hooks.registry import CriterionSpec, RuleSpec, resolve_criterion
from treecraft.learn.evaluation import evaluate
from treecraft.learn.fitting import fit
from treecraft.learn.growing import grow
from treecraft.learn.importance import importances
from treecraft.learn.training_set import build_criterion_dataset
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.record import Model
from treecraft.prediction.batch import predict, predict_proba
from treecraft.search.interfaces import MissingStrategy
from treecraft.sklearn.arguments import (
    resolve_class_weights,
    resolve_columns,
    resolve_directions,
    select_applicable_costs,
    validate_sample_weight,
    validate_target,
)
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights
from treecraft.table.kinds import Task
from treecraft.table.sources import InMemorySource, create_source, generate_column_names


# scikit-learn reads the parameters from the `__init__` that attrs generates, and provides `repr`.
@define(kw_only=True, slots=False, eq=False, repr=False)
class _BaseTreeEstimator(BaseEstimator):  # type: ignore[misc]
    """The parameters and input handling that the classifier and the regressor share."""

    criterion: CriterionSpec | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    stop: RuleSpec | Iterable[RuleSpec] = ()
    prune: bool = True
    multiway: bool | None = None
    min_branch: float | None = None
    min_weight_fraction_leaf: float = 0.0
    missing_strategy: MissingStrategy | None = None
    monotonic: Mapping[Any, int] | Sequence[int] | None = None
    categorical: Iterable[Any] = ()
    features: Iterable[Any] | None = None
    threads: int | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle, with the default for each parameter that was added after the pickle."""
        defaults = {field.name: field.default for field in fields(type(self))}
        super().__setstate__(defaults | state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def feature_importances_(self) -> Array:
        """Each column's fraction of the tree's total impurity decrease."""
        check_is_fitted(self)
        importances_by_name = importances(self.model_)
        return np.array([importances_by_name.get(name, 0.0) for name in self._get_feature_names()])

    def _learn_model(
        self,
        source: Any,
        target: Any,
        weights: Array | None,
        groups: Any,
        task: Task,
        **options: Any,
    ) -> Model:
        """Return the result of `fit` or, if `prune` is false, of `grow`."""
        names = self._get_feature_names()
        dataset = build_criterion_dataset(
            source,
            target,
            self.criterion,
            weights=weights,
            task=task,
            categorical=resolve_columns("categorical", self.categorical, names),
            features=None
            if self.features is None
            else resolve_columns("features", self.features, names),
            groups=groups,
            reads_excluded_keys=self.prune,
            may_contain_target=False,
        )
        # Where one of these is None, `fit` and `grow` each apply their own default.
        overrides = {
            "multiway": self.multiway,
            "min_branch": self._compute_min_branch(dataset),
            "missing_strategy": self.missing_strategy,
        }
        options |= {name: value for name, value in overrides.items() if value is not None}
        options |= {
            "criterion": self.criterion,
            "stop": self._build_stopping_rules(),
            "monotonic": resolve_directions(self.monotonic, names),
            "threads": self.threads,
        }
        if self.prune:
            return fit(dataset, None, max_leaves=self.max_leaves, **options)
        model = grow(dataset, None, **options)
        return model if self.max_leaves is None else pruners.max_leaves(self.max_leaves)(model)

    def _build_stopping_rules(self) -> list[Any]:
        depth_rules = [] if self.max_depth is None else [stopping.max_depth(self.max_depth)]
        if isinstance(self.stop, Iterable) and not isinstance(self.stop, str):
            return [*depth_rules, *self.stop]
        return [*depth_rules, self.stop]

    def _compute_min_branch(self, dataset: Dataset) -> float | None:
        if not self.min_weight_fraction_leaf:
            return self.min_branch
        total_weight = float(get_sample_weights(dataset).sum())
        return max(self.min_branch or 0, self.min_weight_fraction_leaf * total_weight)

    def _get_feature_names(self) -> Any:
        return getattr(self, "feature_names_in_", generate_column_names(self.n_features_in_))

    def _create_source(self, X: Any, *, reset: bool) -> Any:
        """Validate `X`, and return it as a data source with the estimator's feature names.

        As in scikit-learn's `validate_data`, `reset` is true in `fit` and false in `predict`.
        """
        if not reset:
            check_is_fitted(self)
        if not (hasattr(X, "columns") or _is_numeric_matrix(X)):
            # Without `object`, NumPy would convert a list of numbers and strings to strings.
            dtype = object if isinstance(X, list | tuple) else None
            X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        source = create_source(X)
        if (
            isinstance(source, InMemorySource)
            and source.has_column_names
            and not hasattr(self, "feature_names_in_")
        ):
            return source.with_column_names(self._get_feature_names())
        return source


@define(kw_only=True, slots=False, eq=False, repr=False)
class TreeClassifier(ClassifierMixin, _BaseTreeEstimator):  # type: ignore[misc]
    """A classifier that calls `fit` or, with `prune=False`, `grow`. The result is `model_`.

    >>> TreeClassifier(prune=False).fit([["tin"], ["zinc"]], [0, 1]).predict([["zinc"]])
    array([1])
    """

    class_weight: str | Mapping[Any, float] | None = None
    costs: Mapping[tuple[Any, Any], float] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Learn a tree from a data frame or array, which may hold strings and missing values."""
        _reject_objective(self.criterion)
        source = self._create_source(X, reset=True)
        target, labels = validate_target(self, y)
        if labels.dtype.kind == "f":
            check_classification_targets(labels)
        weights = validate_sample_weight(sample_weight)
        class_weight = self.class_weight
        if isinstance(class_weight, Mapping):
            class_weight, weights = resolve_class_weights(class_weight, labels, weights)
        options = {"class_weight": class_weight} if self.prune else {}
        if not self.prune and class_weight is not None:  # `grow` has no `class_weight`.
            row_class_weights = compute_sample_weight(class_weight, labels)
            weights = row_class_weights if weights is None else row_class_weights * weights
        options["costs"] = select_applicable_costs(self.costs, labels, weights)
        self.model_ = self._learn_model(
            source, target, weights, groups, "classification", **options
        )
        self.classes_ = np.array(self.model_.classes, labels.dtype)
        if weights is not None:
            # Ensembles expect a probability column even for a class whose rows all have weight 0.
            self.classes_ = np.union1d(self.classes_, labels[weights == 0])
        return self

    def predict(self, X: Any) -> Array:
        """Return each row's most probable class or, with `costs`, that of least expected cost."""
        source = self._create_source(X, reset=False)
        labels = predict(self.model_, source, threads=self.threads)
        return labels.astype(self.classes_.dtype, copy=False)

    def predict_proba(self, X: Any) -> Array:
        """Return each row's probability for each of `classes_`."""
        source = self._create_source(X, reset=False)
        model_probabilities = predict_proba(self.model_, source, threads=self.threads)
        if model_probabilities.shape[1] == len(self.classes_):
            return model_probabilities
        probabilities = np.zeros((len(model_probabilities), len(self.classes_)))
        probabilities[:, np.isin(self.classes_, self.model_.classes)] = model_probabilities
        return probabilities


class TreeRegressor(MultiOutputMixin, RegressorMixin, _BaseTreeEstimator):  # type: ignore[misc]
    """A regressor that calls `fit` or, with `prune=False`, `grow`. The result is `model_`.

    >>> TreeRegressor(prune=False).fit([["tin"], ["zinc"]], [7.3, 7.1]).predict([["zinc"]])
    array([7.1])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Learn a tree from a data frame or array, which may hold strings and missing values."""
        source = self._create_source(X, reset=True)
        target, _ = validate_target(self, y)
        weights = validate_sample_weight(sample_weight)
        self.model_ = self._learn_model(source, target, weights, groups, "regression")
        return self

    def predict(self, X: Any) -> Array:
        """Return each row's prediction, with a column for each output if there are several."""
        source = self._create_source(X, reset=False)
        return predict(self.model_, source, threads=self.threads)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² or, if an objective predicts another quantity than `y`, the loss reduction.

        That is the mean loss of the root's estimate minus the mean loss of the tree's.
        """
        check_is_fitted(self)
        if _predicts_target(self.model_.objective):
            return float(super().score(X, y, sample_weight))
        source = self._create_source(X, reset=False)
        target, _ = validate_target(self, y)
        weights = validate_sample_weight(sample_weight)
        scores: Any = evaluate(
            self.model_, source, target, weights=weights, criterion=self.criterion
        )
        return float(scores.baseline.loss - scores.loss)


def _predicts_target(objective: ObjectiveRecord | None) -> bool:
    """Whether the predictions are comparable with the target, unlike a rate or an effect."""
    if objective is None:
        return True
    if objective.side_columns:
        return False
    if objective.output_names:
        return objective.output_names == objective.target_columns
    return len(objective.target_columns) == 1


def _reject_objective(criterion: CriterionSpec | None) -> None:
    if criterion is not None and isinstance(objective := resolve_criterion(criterion), Objective):
        raise TreecraftError(
            f"The criterion {objective.name!r} is an objective, which predicts numbers. "
            "Use TreeRegressor."
        )


def _is_numeric_matrix(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "fiub"
