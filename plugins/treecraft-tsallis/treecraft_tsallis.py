"""Tsallis entropy as a split criterion, which generalizes Shannon entropy and Gini impurity."""

from collections.abc import Callable
from math import expm1, inf, log

import numpy as np
from numpy.typing import NDArray

from treecraft import Criterion, TreecraftError, hookimpl


def tsallis(q: float = 1.5) -> Criterion:
    """Tsallis entropy of order q: Shannon entropy at 1, and Gini impurity at 2.

    >>> tsallis(2).impurity([0.5, 0.5])
    0.5
    """
    if isinstance(q, str | None) or not 0 < q < inf:
        raise TreecraftError(f"q of tsallis must be a positive finite number, not {q!r}.")
    exponent = q - 1.0

    def compute_entropy(class_proportions: NDArray[np.float64]) -> float:
        # This equals (1 - Σ proportion^q) / (q - 1), but avoids cancellation near q = 1.
        entropy = 0.0
        for proportion in class_proportions:
            if proportion > 0.0:
                if exponent:
                    entropy -= proportion * (expm1(exponent * log(proportion)) / exponent)
                else:
                    entropy -= proportion * log(proportion)
        return entropy

    return Criterion(impurity=compute_entropy, concave=True, name=f"tsallis={q}")


@hookimpl
def treecraft_criteria() -> dict[str, Callable[..., Criterion]]:
    return {"tsallis": tsallis}
