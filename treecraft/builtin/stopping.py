"""The built-in stopping rules. Each is an attrs class, so it has a repr, compares and pickles.

A pickled estimator refers to these classes by module and name through its `stop` parameter, so
neither these nor their fields can change.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from attrs import field, frozen

from treecraft.builtin.validators import (
    NON_NEGATIVE_NUMBER,
    build_validator,
    is_non_negative_number,
)
from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Proposal, StoppingRule
from treecraft.hooks.specs import hookimpl
from treecraft.runtime.tolerances import WEIGHT_TOLERANCE_FACTOR

if TYPE_CHECKING:  # Looking up a plugin must not import NumPy, or SciPy, which imports it.
    import numpy as np
    from numpy.typing import NDArray

_NON_NEGATIVE_INTEGER = build_validator(
    "a non-negative integer", lambda value: is_non_negative_number(value) and value % 1 == 0
)
_SIGNIFICANCE_LEVEL = build_validator(
    "a number above 0 and at most 1", lambda value: is_non_negative_number(value) and 0 < value <= 1
)
_BOOLEAN = build_validator("true or false", lambda value: value in (True, False))


@frozen
class max_depth:
    """Stop n levels below the root; 1 gives a stump.

    >>> from treecraft.testing import proposal
    >>> max_depth(2)(proposal([[4, 0], [0, 4]], depth=2))
    True
    """

    n: int = field(validator=_NON_NEGATIVE_INTEGER)

    def __call__(self, proposal: Proposal) -> bool:
        return proposal.depth >= self.n


@frozen
class min_samples:
    """Stop at a node whose total weight is less than n.

    >>> from treecraft.testing import proposal
    >>> min_samples(10)(proposal([[4, 0], [0, 4]]))
    True
    """

    n: float = field(validator=NON_NEGATIVE_NUMBER)

    def __call__(self, proposal: Proposal) -> bool:
        return proposal.weight < self.n * WEIGHT_TOLERANCE_FACTOR


@frozen
class min_gain:
    """Stop where the best split's score is less than g, in the criterion's unit.

    >>> from treecraft.testing import proposal
    >>> min_gain(0.1)(proposal([[4, 3], [3, 4]]))
    True
    """

    g: float = field(validator=NON_NEGATIVE_NUMBER)

    def __call__(self, proposal: Proposal) -> bool:
        return self.g > 0 and proposal.score < self.g * WEIGHT_TOLERANCE_FACTOR


@frozen
class chi_square:
    """Stop where the best split is not significant at the level alpha.

    The test is Pearson's for classification, and the F test for regression. The best of many
    splits can be significant by chance, so `corrected` multiplies the p-value by the number of
    candidate splits (the Bonferroni correction).

    >>> from treecraft.testing import proposal
    >>> best_of_many = proposal([[8, 2], [2, 8]], candidates=19)
    >>> chi_square(0.05)(best_of_many), chi_square(0.05, corrected=True)(best_of_many)
    (False, True)
    """

    alpha: float = field(default=0.05, validator=_SIGNIFICANCE_LEVEL)
    corrected: bool = field(default=False, validator=_BOOLEAN, kw_only=True)

    def __call__(self, proposal: Proposal) -> bool:
        if proposal.task == "objective":
            raise TreecraftError(
                "chi_square tests class counts or a mean, so it does not apply to an objective or "
                "to several outputs. Use min_gain or cost_complexity, or let fit choose the size."
            )
        test_count = proposal.candidates if self.corrected else 1
        if proposal.task == "regression":
            p_value = _compute_f_test_p_value(proposal.table)
        else:
            p_value = _compute_pearson_p_value(proposal.table)
        return min(p_value * test_count, 1.0) > self.alpha


def _compute_pearson_p_value(branch_counts: NDArray[np.float64]) -> float:
    """Return the p-value for the hypothesis that branch and class are independent."""
    from scipy.special import chdtrc

    observed = branch_counts[branch_counts.any(axis=1)][:, branch_counts.any(axis=0)]
    branch_count, class_count = observed.shape
    if branch_count < 2 or class_count < 2:
        return 1.0
    expected = observed.sum(axis=1, keepdims=True) * (observed.sum(axis=0) / observed.sum())
    degrees_of_freedom = (branch_count - 1) * (class_count - 1)
    return float(chdtrc(degrees_of_freedom, ((observed - expected) ** 2 / expected).sum()))


def _compute_f_test_p_value(branch_statistics: NDArray[np.float64]) -> float:
    """Return the p-value for the hypothesis that all branches have the same mean."""
    from scipy.special import fdtrc

    weights, target_sums, sums_of_squares = branch_statistics[branch_statistics[:, 0] > 0].T
    between_degrees, within_degrees = len(weights) - 1, weights.sum() - len(weights)
    if between_degrees < 1 or within_degrees <= 0:
        return 1.0
    means = target_sums / weights
    between_sum_of_squares = weights @ (means - target_sums.sum() / weights.sum()) ** 2
    within_sum_of_squares = (sums_of_squares - target_sums * means).sum()
    if within_sum_of_squares <= 0:
        return 0.0 if between_sum_of_squares > 0 else 1.0
    between_variance = between_sum_of_squares / between_degrees
    within_variance = within_sum_of_squares / within_degrees
    return float(fdtrc(between_degrees, within_degrees, between_variance / within_variance))


@hookimpl
def treecraft_stopping_rules() -> dict[str, Callable[..., StoppingRule]]:
    return {factory.__name__: factory for factory in (max_depth, min_samples, min_gain, chi_square)}
