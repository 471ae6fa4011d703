"""`grow`, the unpruned greedy tree, and `rank_splits`, the splits that it compares at the root."""

from collections.abc import Iterable, Mapping
from functools import cache
from math import inf
from numbers import Real
from operator import attrgetter
from typing import Any, get_args

import numpy as np
from attrs import evolve, frozen
from toolz import unique

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Criterion, Objective, StoppingRule
from treecraft.hooks.criterion_checks import compute_impurity
from treecraft.hooks.objective_evaluation import ObjectiveEvaluator
from treecraft.hooks.registry import (
    CriterionSpec,
    RuleSpec,
    qualify_builtin_name,
    resolve_rule,
    resolve_task_criterion,
)
from treecraft.hooks.sample_splits import compute_total_weight
from treecraft.learn.constraints import apply_monotonic, resolve_costs
from treecraft.learn.training_set import build_training_set
from treecraft.model.record import Model, build_model
from treecraft.model.splits import Split
from treecraft.search.assembly import build_splits
from treecraft.search.greedy import GreedySearch
from treecraft.search.hybrid_splitter import create_splitter
from treecraft.search.interfaces import GrowthConfig, MissingStrategy, SelectedSplits
from treecraft.search.missing_indicators import add_missing_indicators
from treecraft.search.sorted_splitter import create_sorted_splitter
from treecraft.search.value_bounds import NO_BOUNDS, ValueBounds
from treecraft.table.columns import Array, Dataset
from treecraft.table.kinds import Task

GREEDY_SEARCH = GreedySearch(create_splitter)

# Scores are tied if their ratios to the best score are equal to this many decimal places.
RANKING_DECIMALS = 10


@frozen
class RankedSplit:
    """A column's best split.

    `remainder` is the weighted mean impurity of its branches, or None if the criterion has none.
    """

    column: str
    score: float
    remainder: float | None
    split: Split


def grow(
    data: Any,
    target: Any,
    *,
    criterion: CriterionSpec | None = None,
    stop: RuleSpec | Iterable[RuleSpec] = (),
    multiway: bool = True,
    min_branch: float = 0.0,
    missing_strategy: MissingStrategy = "fractional",
    monotonic: Mapping[Any, int] | None = None,
    costs: Mapping[tuple[Any, Any], float] | None = None,
    weights: Any = None,
    task: Task | None = None,
    categorical: Iterable[str] = (),
    drop: Iterable[str] = (),
    features: Iterable[str] | None = None,
    threads: int | None = None,
) -> Model:
    """Grow the tree that the criterion and stopping rules define, with no pruning.

    >>> from treecraft import render
    >>> print(render(grow({"x": [1.0, 2.0, 4.0], "y": ["a", "a", "b"]}, "y")))
    y: a 67% (a 2, b 1)
    ├── x <= 3: a 100% (a 2)
    └── x > 3: b 100% (b 1)
    """
    dataset, criterion = build_training_set(
        data,
        target,
        criterion,
        weights=weights,
        task=task,
        categorical=categorical,
        drop=drop,
        features=features,
    )
    config = build_growth_config(
        dataset.task, criterion, stop, multiway, min_branch, threads, missing_strategy
    )
    dataset, config = apply_monotonic(monotonic, dataset, config)
    cost_items = resolve_costs(costs, dataset)
    tree = GREEDY_SEARCH.build_tree(dataset, config)
    return build_model(evolve(tree, costs=cost_items) if cost_items else tree)


def build_growth_config(
    task: Task,
    criterion: CriterionSpec | None = None,
    stop: RuleSpec | Iterable[RuleSpec] = (),
    multiway: bool = True,
    min_branch: float = 0.0,
    threads: int | None = None,
    missing_strategy: MissingStrategy = "fractional",
) -> GrowthConfig:
    """Return the configuration for the options of `grow`, or raise TreecraftError."""
    if not (isinstance(min_branch, Real) and 0 <= min_branch < inf):
        raise TreecraftError(f"min_branch is {min_branch!r}. Pass a finite weight of 0 or more.")
    if missing_strategy not in get_args(MissingStrategy):
        raise TreecraftError(
            f"missing_strategy is {missing_strategy!r}. Pass 'learned' or 'fractional'."
        )
    rule_specs = stop if isinstance(stop, Iterable) and not isinstance(stop, str) else [stop]
    criterion = resolve_task_criterion(criterion, task)
    rules, max_depth = _separate_max_depth(tuple(map(resolve_rule, rule_specs)))
    return GrowthConfig(
        criterion=criterion,
        stopping_rules=rules,
        max_depth=max_depth,
        multiway=multiway,
        min_branch_weight=min_branch,
        thread_count=threads,
        missing_strategy=missing_strategy,
        use_missing_indicators=missing_strategy == "learned",
    )


def _separate_max_depth(rules: tuple[Any, ...]) -> tuple[tuple[StoppingRule, ...], float]:
    """Return the other rules and the depth of a leading `max_depth`, which a search plans for."""
    if rules and type(rules[0]) is _get_max_depth_type():
        return rules[1:], rules[0].n
    return rules, inf


@cache
def _get_max_depth_type() -> Any:
    return type(resolve_rule(qualify_builtin_name("max_depth=0")))


def rank_splits(
    data: Any,
    target: Any,
    *,
    criterion: CriterionSpec | None = None,
    multiway: bool = True,
    min_branch: float = 0.0,
    missing_strategy: MissingStrategy = "fractional",
    monotonic: Mapping[Any, int] | None = None,
    weights: Any = None,
    task: Task | None = None,
    categorical: Iterable[str] = (),
    drop: Iterable[str] = (),
    features: Iterable[str] | None = None,
    threads: int | None = None,
) -> tuple[RankedSplit, ...]:
    """Return the best split of each column that has one: `grow`'s first, then the rest by score.

    >>> table = {"u": list("ppqq"), "v": list("rrrs"), "y": list("aabb")}
    >>> [(ranked.column, round(ranked.score, 2)) for ranked in rank_splits(table, "y")]
    [('u', 1.0), ('v', 0.31)]
    """
    dataset, criterion = build_training_set(
        data,
        target,
        criterion,
        weights=weights,
        task=task,
        categorical=categorical,
        drop=drop,
        features=features,
    )
    config = build_growth_config(
        dataset.task, criterion, (), multiway, min_branch, threads, missing_strategy
    )
    dataset, config = apply_monotonic(monotonic, dataset, config)
    if config.use_missing_indicators:
        dataset = add_missing_indicators(dataset)
    selections = _rank_root_splits(dataset, evolve(config, evaluate_all_columns=True))
    splits = build_splits(selections, np.arange(len(selections)), dataset.table.columns, config)
    ranking = (
        RankedSplit(
            split.column,
            selection.scores.item(),
            _compute_mean_impurity(config.criterion, selection.branch_statistics),
            split,
        )
        for split, selection in zip(splits, selections, strict=True)
    )
    return tuple(unique(ranking, key=attrgetter("column")))  # An indicator has its column's name.


def _rank_root_splits(dataset: Dataset, config: GrowthConfig) -> list[SelectedSplits]:
    """Return the root's best split in each column that has one, in the order of `rank_splits`."""
    with create_sorted_splitter(dataset, config) as splitter:
        bounds = NO_BOUNDS
        if config.monotonic:
            bounds = ValueBounds(splitter.get_node_statistics(), dataset, config).get_bounds()
        best_column = splitter.find_splits(np.ones(1, bool), bounds).columns.item()
        selections = list(map(splitter.select_column_splits, range(len(dataset.table.columns))))
    scores = np.array([selection.scores.item() for selection in selections])
    relative_scores = (scores / (scores.max(initial=0) or 1)).round(RANKING_DECIMALS)
    columns = [index for index, selection in enumerate(selections) if selection.columns[0] >= 0]
    columns.sort(key=lambda column: (column != best_column, -relative_scores[column]))
    return [selections[column] for column in columns]


def _compute_mean_impurity(
    criterion: Criterion | Objective, branch_statistics: Array
) -> float | None:
    if isinstance(criterion, Objective):
        evaluator = ObjectiveEvaluator(criterion, branch_statistics.sum(axis=0))
        total_loss = evaluator.compute_min_losses(branch_statistics).sum()
        return float(total_loss / branch_statistics[:, 0].sum())
    if criterion.impurity is None:
        return None
    weights = [compute_total_weight(criterion.task, branch) for branch in branch_statistics]
    impurities = [compute_impurity(criterion, branch) for branch in branch_statistics]
    return float(np.average(impurities, weights=weights))
