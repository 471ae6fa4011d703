"""Misclassification costs as NumPy arrays."""

import numpy as np

from treecraft.model.cost_matrix import CostMatrix
from treecraft.table.columns import Array


def build_cost_rows(cost_matrix: CostMatrix, predicted_classes: Array, class_count: int) -> Array:
    """Return the cost of each of `predicted_classes` for each of `class_count` true classes.

    >>> from treecraft.model.cost_matrix import build_cost_matrix
    >>> build_cost_rows(build_cost_matrix((("a", "b", 5.0),), "ab"), np.array([1, 0]), 3)
    array([[5., 0., 1.],
           [0., 1., 1.]])
    """
    distinct_classes, inverse = np.unique(predicted_classes, return_inverse=True)
    rows = np.ones((len(distinct_classes), class_count))
    for row, predicted in zip(rows, distinct_classes, strict=True):
        column = cost_matrix.columns[predicted]
        row[list(column)] = list(column.values())
    return rows[inverse]
