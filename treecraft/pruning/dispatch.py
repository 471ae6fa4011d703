"""Applying a pruner, and converting a stopping rule to a pruner."""

from typing import Any, cast

from attrs import frozen

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import (
    Criterion,
    Objective,
    Proposal,
    Pruner,
    SplitInfo,
    StoppingRule,
    evaluate_stopping_rule,
)
from treecraft.hooks.registry import (
    CriterionSpec,
    PrunerSpec,
    RuleSpec,
    resolve_pruner,
    resolve_rule,
    resolve_task_criterion,
)
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, build_model, require_model
from treecraft.model.values import Moments, NodeSummary, Tally, VectorSummary
from treecraft.pruning.collapse import collapse_bottom_up


def prune(pruner: PrunerSpec, model: Model) -> Model:
    """Apply a pruner, given as a function, a name, or a name with options.

    >>> from treecraft import grow
    >>> model = grow({"x": range(16), "y": list("aaaabaaaabbbbbbb")}, "y")
    >>> model, prune("pessimistic", model)
    (<Model of 'y' with 4 leaves>, <Model of 'y' with 2 leaves>)
    """
    model, prune_model = require_model(model), resolve_pruner(pruner)
    subject = f"The pruner {getattr(prune_model, '__name__', prune_model)!r}"
    hint = "A pruner maps a Model to a Model; prune_where converts a stopping rule to a pruner."
    try:
        result = prune_model(model)
    except TreecraftError:
        raise
    except Exception as error:
        raise TreecraftError(f"{subject} raised {error!r}. {hint}") from error
    if not isinstance(result, Model):
        raise TreecraftError(f"{subject} returned {result!r}. {hint}")
    return result


def prune_where(rule: RuleSpec, *, criterion: CriterionSpec | None = None) -> Pruner:
    """Make a pruner that collapses, from the bottom up, each split that `rule` would stop.

    >>> from treecraft import grow
    >>> xor = grow({"u": [0, 0, 1, 1] * 25, "v": [0, 1] * 50, "y": list("abba") * 25}, "y")
    >>> prune(prune_where("chi_square"), xor)
    <Model of 'y' with 4 leaves>
    >>> prune(prune_where(lambda proposal: proposal.column == "v"), xor)
    <Model of 'y' with 2 leaves>
    """
    return _StoppingRulePruner(resolve_rule(rule), criterion)


@frozen
class _StoppingRulePruner:
    rule: StoppingRule
    criterion: CriterionSpec | None

    def __call__(self, model: Model) -> Model:
        table, criterion = model.node_table, resolve_task_criterion(self.criterion, model.task)

        def should_collapse(node: int) -> bool:
            return evaluate_stopping_rule(self.rule, _build_proposal(table, node, criterion))

        return build_model(collapse_bottom_up(table, should_collapse))


def _build_proposal(table: NodeTable, node: int, criterion: Criterion | Objective) -> Proposal:
    summary = table.summaries[node]
    return Proposal(
        table.depths[node],
        summary.weight,
        _compute_statistics(summary, summary),
        "objective" if table.objective else table.task,
        lambda: _build_split_info(table, node, criterion),
    )


def _build_split_info(table: NodeTable, node: int, criterion: Criterion | Objective) -> SplitInfo:
    # These imports are deferred so that looking up a plugin does not load NumPy.
    import numpy as np

    from treecraft.hooks.criterion_checks import compute_split_score

    split, summaries = table.splits[node], table.summaries
    assert split is not None
    branch_statistics = np.array(
        [_compute_statistics(summaries[child], summaries[node]) for child in table.children[node]]
    )

    def compute_score() -> float:
        if not branch_statistics.any():
            return 0.0
        if table.objective:  # Its losses are stored, so its plugin is not needed.
            parent, *children = cast(Any, [summaries[i] for i in (node, *table.children[node])])
            return float(
                max(0.0, parent.loss - sum(child.loss for child in children)) / parent.weight
            )
        if isinstance(criterion, Objective):
            raise TreecraftError(f"The model was not grown with the objective {criterion.name!r}.")
        return max(0.0, compute_split_score(criterion, branch_statistics))

    return SplitInfo(split.column, branch_statistics, compute_score, _raise_candidates_error)


def _raise_candidates_error() -> int:
    raise TreecraftError(
        "A model does not record how many candidates each split was chosen from. "
        "Pass this rule as `stop` instead of pruning with it."
    )


def _compute_statistics(summary: NodeSummary, parent: NodeSummary) -> tuple[float, ...]:
    """Return `summary` in the form of `Proposal.totals`; moments are centered on the parent."""
    if isinstance(summary, Tally):
        return summary.counts
    if isinstance(summary, VectorSummary):
        return summary.weight, *summary.statistics
    assert isinstance(parent, Moments)
    weight, shift = summary.weight, summary.mean - parent.mean
    return weight, weight * shift, weight * (summary.variance + shift * shift)
