"""The values in the leaves and internal nodes of a model's tree.

Pickles refer to these classes by module and name, so neither can change.
"""

from typing import Any, Self, TypeAlias

from attrs import fields, frozen

from treecraft.model.splits import Split
from treecraft.runtime.pickling import unpickle_with_defaults


def _format_summary(summary: Any) -> str:
    """Return the repr that attrs would generate, without an empty `smoothed_estimate`."""
    values = {field.name: getattr(summary, field.name) for field in fields(type(summary))}
    if isinstance(summary.smoothed_estimate, tuple) and not summary.smoothed_estimate:
        del values["smoothed_estimate"]
    arguments = ", ".join(f"{name}={value!r}" for name, value in values.items())
    return f"{type(summary).__name__}({arguments})"


@unpickle_with_defaults
@frozen(repr=False)
class Tally:
    """Class counts: the total weight of each class among a node's training rows.

    `smoothed_estimate` is empty, or has a probability for each class that includes any class
    weights. The node predicts from it if it is not empty and the model's `smoothing` is not 0.
    """

    counts: tuple[float, ...]
    smoothed_estimate: tuple[float, ...] = ()

    def __repr__(self) -> str:
        return _format_summary(self)

    @property
    def weight(self) -> float:
        """The total weight of the rows."""
        return sum(self.counts)

    @property
    def summary(self) -> Self:
        """This object, so that every node value has a `summary`."""
        return self


@unpickle_with_defaults
@frozen(repr=False)
class Moments:
    """The total weight of a node's training rows, and the mean and variance of their target.

    `smoothed_estimate` is empty, or has one number. The node predicts that number if it has one
    and the model's `smoothing` is not 0.
    """

    weight: float
    mean: float
    variance: float
    smoothed_estimate: tuple[float, ...] = ()

    def __repr__(self) -> str:
        return _format_summary(self)

    @property
    def summary(self) -> Self:
        """This object, so that every node value has a `summary`."""
        return self


@frozen
class VectorSummary:
    """A node's training rows under an `Objective`: their weight and their summed `statistics`.

    `estimate` has a value for each output, and `loss` is its total loss on those rows. The node
    predicts `smoothed_estimate` instead if it has one and the model's `smoothing` is not 0.
    """

    weight: float
    statistics: tuple[float, ...]
    estimate: tuple[float, ...]
    loss: float
    smoothed_estimate: tuple[float, ...] = ()

    @property
    def summary(self) -> Self:
        """This object, so that every node value has a `summary`."""
        return self


NodeSummary: TypeAlias = Tally | Moments | VectorSummary


@frozen
class Decision:
    """The value of an internal node: its split, and the summary of its training rows.

    It forwards the attributes of both, such as `.column`, `.threshold`, `.counts` and `.mean`.
    """

    split: Split
    summary: NodeSummary

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name not in ("split", "summary"):
            for delegate in (self.split, self.summary):
                if hasattr(delegate, name):
                    return getattr(delegate, name)
        raise AttributeError(f"this Decision has no attribute {name!r}")


# A Leaf can hold a Decision, as after `Leaf(node.value)`; its split is then ignored.
NodeValue: TypeAlias = NodeSummary | Decision
