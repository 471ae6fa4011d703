"""`Model`: a decision tree with its features and target.

Pickles refer to the class by module and name, so neither can change.
"""

from functools import cached_property
from typing import Any

from attrs import fields, frozen

from treecraft.errors import TreecraftError
from treecraft.model.node_table import NodeTable, build_node_table
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.text_labels import format_node_labels
from treecraft.model.values import NodeValue
from treecraft.runtime.display import render_svg
from treecraft.runtime.gc_pause import pause_gc
from treecraft.runtime.pickling import unpickle_with_defaults
from treecraft.table.kinds import Feature, Task
from treecraft.tree import Tree, fold
from treecraft.tree.conversions import from_preorder


@unpickle_with_defaults
@frozen(repr=False)
class Model:
    """A learned tree. `attrs.evolve(model, tree=edited)` predicts with the edited tree.

    `classes` is sorted, and empty for regression. Each node's estimate is shrunk towards its
    parent's as if by `smoothing` more rows. Class counts are multiplied by `class_weights`, if
    there are any, before they become probabilities. With `preserves_mean`, a regression tree is
    smoothed so that its predictions for the training rows average to their mean. A node whose
    summary has a `smoothed_estimate` uses that instead, unless `smoothing` is 0.

    `costs` has (true class, predicted class, cost) items, and `monotonic` has (column, 1 or -1)
    items. A model that has an `objective` holds a `VectorSummary` in each node.
    """

    tree: Tree[NodeValue]
    features: tuple[Feature, ...]
    target: Feature
    classes: tuple[Any, ...] = ()
    smoothing: float = 0.0
    class_weights: tuple[float, ...] = ()
    preserves_mean: bool = False
    costs: tuple[tuple[Any, Any, float], ...] = ()
    monotonic: tuple[tuple[str, int], ...] = ()
    objective: ObjectiveRecord | None = None

    @property
    def task(self) -> Task:
        """Classification if there are `classes`, and otherwise regression."""
        return "classification" if self.classes else "regression"

    @cached_property
    def node_table(self) -> NodeTable:
        """The model as parallel lists. The first access validates the tree."""
        return build_node_table(self.tree, **_get_shared_fields(self))

    def build_label_tree(self) -> Tree[str]:
        """Return the tree of the lines that `render` prints."""
        table = self.node_table
        with pause_gc():
            return from_preorder(list(format_node_labels(table)), table.child_counts)

    def __repr__(self) -> str:
        # This reads the tree, because `node_table` raises for an invalid one and repr must not.
        leaf_count = fold(lambda _: 1, lambda _, counts: sum(counts), self.tree, empty=0)
        noun = "leaf" if leaf_count == 1 else "leaves"
        return f"<Model of {self.target.name!r} with {leaf_count} {noun}>"

    def _repr_svg_(self) -> str:
        return render_svg(self)


_SHARED_FIELD_NAMES = [field.name for field in fields(Model) if field.name != "tree"]


def _get_shared_fields(record: Model | NodeTable) -> dict[str, Any]:
    """Return the fields that `Model` and `NodeTable` both have."""
    return {name: getattr(record, name) for name in _SHARED_FIELD_NAMES}


def build_model(table: NodeTable) -> Model:
    """Return the model of a node table, which becomes its cached `node_table`."""
    model = Model(table.build_tree(), **_get_shared_fields(table))
    object.__setattr__(model, "node_table", table)
    return model


def require_model(model: Model) -> Model:
    """Return `model`, or raise TreecraftError if it is not a `Model`."""
    if not isinstance(model, Model):
        raise TreecraftError(
            f"Expected a Model, but got a {type(model).__name__}. The model comes before the data; "
            "attrs.evolve(model, tree=edited) makes a model of an edited tree."
        )
    return model
