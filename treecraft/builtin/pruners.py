"""The built-in pruners. They are attrs classes, so they print, compare and pickle.

NumPy and SciPy are imported on first use, so that listing the plugins does not load them.
"""

import os
from collections.abc import Callable
from typing import Any

from attrs import field, frozen

from treecraft.builtin import stopping
from treecraft.builtin.validators import (
    NON_NEGATIVE_NUMBER,
    build_validator,
    is_non_negative_number,
)
from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Pruner
from treecraft.hooks.registry import CriterionSpec
from treecraft.hooks.specs import hookimpl
from treecraft.model.record import Model, build_model
from treecraft.pruning.collapse import collapse_bottom_up
from treecraft.pruning.cost_complexity import (
    compute_effective_alphas,
    prune_at_alpha,
    prune_to_leaf_count,
    validate_max_leaves,
)
from treecraft.pruning.dispatch import prune_where
from treecraft.runtime.pickling import unpickle_with_defaults

_CONFIDENCE_LEVEL = build_validator(
    "a number above 0 and at most 0.5",
    lambda level: is_non_negative_number(level) and 0 < level <= 0.5,
)


@frozen
class pessimistic:
    """Keep the splits that lower an upper bound on the errors, as in C4.5; lower prunes more.

    >>> from treecraft import grow
    >>> pessimistic()(grow({"x": range(16), "y": list("aaaabaaaabbbbbbb")}, "y"))
    <Model of 'y' with 2 leaves>
    """

    confidence: float = field(default=0.25, validator=_CONFIDENCE_LEVEL)

    def __call__(self, model: Model) -> Model:
        from treecraft.pruning.pessimistic import prune_pessimistic

        if not model.classes:
            raise TreecraftError(
                "The pruner 'pessimistic' counts errors, so it is for classification. "
                "Use 'cost_complexity' or 'reduced_error', or for one mean 'chi_square'."
            )
        return build_model(prune_pessimistic(model.node_table, self.confidence))


@frozen
class cost_complexity:
    """Keep the splits that lower the training loss by more than alpha per leaf, as in CART.

    >>> from treecraft import grow
    >>> cost_complexity(0.1)(grow({"x": range(16), "y": list("aaaabaaaabbbbbbb")}, "y"))
    <Model of 'y' with 2 leaves>
    """

    alpha: float = field(validator=NON_NEGATIVE_NUMBER)

    def __call__(self, model: Model) -> Model:
        table = model.node_table
        return build_model(prune_at_alpha(table, compute_effective_alphas(table), self.alpha))


@frozen
class max_leaves:
    """Keep the subtree of at most n leaves that has the minimum training loss.

    >>> from treecraft import grow
    >>> max_leaves(3)(grow({"x": range(8), "y": list("aaabbbab")}, "y"))
    <Model of 'y' with 3 leaves>
    """

    n: int = field(validator=lambda _pruner, _attribute, n: validate_max_leaves(n))

    def __call__(self, model: Model) -> Model:
        table = prune_to_leaf_count(model.node_table, self.n)
        return model if table is model.node_table else build_model(table)


def chi_square(alpha: float = 0.05) -> Pruner:
    """Collapse, from the bottom up, the splits that are not significant at the level alpha.

    >>> from treecraft import grow
    >>> chi_square(0.01)(grow({"x": range(16), "y": list("aaaabaaaabbbbbbb")}, "y"))
    <Model of 'y' with 2 leaves>
    """
    return prune_where(stopping.chi_square(alpha))


@unpickle_with_defaults
@frozen(eq=False)
class reduced_error:
    """Keep the splits that lower the errors on validation data: a table, or a file's path.

    >>> from treecraft import grow
    >>> model = grow({"x": range(16), "y": list("aaaabaaaabbbbbbb")}, "y")
    >>> reduced_error({"x": [4, 12], "y": ["a", "b"]})(model)
    <Model of 'y' with 2 leaves>
    """

    data: Any
    target: Any = None
    weights: Any = field(default=None, kw_only=True)
    criterion: CriterionSpec | None = field(default=None, kw_only=True, repr=False)

    def __call__(self, model: Model) -> Model:
        from treecraft.files.reader import read_table
        from treecraft.hooks.model_objective import attach_objective
        from treecraft.pruning.objective_losses import encode_labeled_rows
        from treecraft.pruning.reduced_error import prune_reduced_error

        data = read_table(self.data) if isinstance(self.data, str | os.PathLike) else self.data
        table = attach_objective(model, self.criterion).node_table
        validation_set = encode_labeled_rows(table, data, self.target, self.weights)
        return build_model(prune_reduced_error(table, validation_set))


@frozen
class merge_alike:
    """Collapse the splits below which every node makes the same prediction.

    >>> from treecraft import grow
    >>> merge_alike()(grow({"x": [1, 1, 2, 2, 2, 3, 3, 3], "y": list("aaaabbbb")}, "y"))
    <Model of 'y' with 2 leaves>
    """

    def __call__(self, model: Model) -> Model:
        table = model.node_table
        predictions = table.predictions

        def should_collapse(node: int) -> bool:
            return all(predictions[child] == predictions[node] for child in table.children[node])

        return build_model(collapse_bottom_up(table, should_collapse))


@hookimpl
def treecraft_pruners() -> dict[str, Callable[..., Pruner]]:
    factories = pessimistic, cost_complexity, max_leaves, chi_square, reduced_error, merge_alike
    return {factory.__name__: factory for factory in factories}
