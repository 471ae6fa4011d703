"""Fayyad and Irani's stopping rule: a split must save more bits than its description takes."""

from collections.abc import Callable
from math import log2

import numpy as np
from numpy.typing import NDArray

from treecraft import Proposal, TreecraftError, hookimpl


def compute_net_bits_saved(branch_class_weights: NDArray[np.float64]) -> float:
    """Return the bits that a split saves in encoding the labels, minus the bits that encode it.

    `branch_class_weights` has a row for each branch and a column for each class.

    >>> round(compute_net_bits_saved(np.array([[4.0, 0.0], [0.0, 4.0]])), 3)
    4.385
    """
    class_weights = branch_class_weights.sum(axis=0)
    branch_count, class_count = len(branch_class_weights), int(np.count_nonzero(class_weights))
    threshold_bits = log2(max(class_weights.sum() - 1, 1))
    # These encode which classes occur in which branches. For two branches, the count is 3^k - 2.
    assignment_bits = log2(max((2**branch_count - 1) ** class_count - branch_count, 1))
    branch_bits = sum(map(_compute_label_bits, branch_class_weights))
    return _compute_label_bits(class_weights) - branch_bits - threshold_bits - assignment_bits


def _compute_label_bits(class_weights: NDArray[np.float64]) -> float:
    """Return the bits that encode a node's labels, and a codebook with one entry per class."""
    proportions = class_weights[class_weights > 0] / class_weights.sum()
    entropy = -(proportions @ np.log2(proportions))
    return float((class_weights.sum() + len(proportions)) * entropy)


# An estimator pickled with `stop=mdl()` refers to this function by name.
def does_not_pay(proposal: Proposal) -> bool:
    """Return whether encoding the split in `proposal` takes at least as many bits as it saves."""
    if proposal.task != "classification":
        raise TreecraftError(
            "The stopping rule 'mdl' supports only classification. "
            "For regression, use 'chi_square'."
        )
    return compute_net_bits_saved(proposal.table) <= 0


def mdl() -> Callable[[Proposal], bool]:
    """Stop where a split does not reduce the description length (Fayyad and Irani)."""
    return does_not_pay


@hookimpl
def treecraft_stopping_rules() -> dict[str, Callable[[], Callable[[Proposal], bool]]]:
    return {"mdl": mdl}
