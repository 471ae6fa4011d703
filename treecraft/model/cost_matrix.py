"""The cost of predicting each class for each true class."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

Costs: TypeAlias = tuple[tuple[Any, Any, float], ...]  # (true class, predicted class, cost) items


class CostMatrix(NamedTuple):
    """A sparse matrix, in which an entry that is not stored is 1.

    `columns[predicted][true]` is a cost, by class index; the diagonal is always stored.
    """

    columns: list[dict[int, float]]
    min_positive_cost: float

    def compute_expected_costs(self, class_weights: Sequence[Any]) -> list[Any]:
        """Return the cost of predicting each class, given the weight of each true class.

        The weights are floats, or arrays of one shape. Any extra ones are of unseen classes.

        >>> matrix = build_cost_matrix((("bad", "good", 5.0),), ("bad", "good"))
        >>> matrix.compute_expected_costs([2, 6])
        [6.0, 10.0]
        """
        total_weight, expected_costs = sum(class_weights), []
        for column in self.columns:
            cost = sum([cost * class_weights[true] for true, cost in column.items()])
            if len(column) < len(class_weights):
                cost = cost + (total_weight - sum([class_weights[true] for true in column]))
            expected_costs.append(cost)
        return expected_costs


def build_cost_matrix(costs: Costs, classes: Sequence[Any]) -> CostMatrix:
    """Return the matrix in which any error that `costs` omits is 1, and any other entry 0."""
    indices = {label: index for index, label in enumerate(classes)}
    columns = [{index: 0.0} for index in range(len(classes))]
    for true_class, predicted_class, cost in costs:
        columns[indices[predicted_class]][indices[true_class]] = cost
    positive_costs = [cost for _, _, cost in costs if cost]
    if any(len(column) < len(classes) for column in columns):
        positive_costs.append(1.0)
    return CostMatrix(columns, min(positive_costs, default=1.0))
