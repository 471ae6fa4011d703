"""`Diagram`: the content of a tree, phylogeny or model that every output format renders."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, get_args

from attrs import frozen

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.export.diagrams.clade_labels import (
    PhylogenyScale,
    build_clade_labels,
    compute_phylogeny_scale,
)
from treecraft.export.diagrams.model_labels import (
    build_classification_labels,
    build_regression_labels,
)
from treecraft.export.diagrams.node_labels import MAX_DISPLAYED_OUTPUTS, LegendEntry, NodeLabel
from treecraft.export.diagrams.tree_accessors import create_accessor
from treecraft.export.diagrams.truncation import (
    DiagramNode,
    format_hidden_leaf_count,
    truncate_to_depth,
)
from treecraft.model.missing_suffixes import DEFAULT_SUFFIX
from treecraft.model.record import Model
from treecraft.phylo import Clade
from treecraft.tree import Tree

Drawable: TypeAlias = Tree[Any] | Model
LabelFormatter: TypeAlias = Callable[[Any], object]
Direction: TypeAlias = Literal["down", "right"]

_DEFAULT_SUFFIX_NOTE = "? = a missing value takes this branch by default"


@frozen
class Diagram:
    """The displayed nodes in pre-order, and the label of each.

    Only a model has a `target_name`, a `legend` and a `legend_title`, and only a phylogeny has a
    `scale`.
    """

    nodes: list[DiagramNode]
    labels: list[NodeLabel]
    target_name: str = ""
    legend: Sequence[LegendEntry] = ()
    legend_title: str = ""
    scale: PhylogenyScale | None = None

    @property
    def title(self) -> str:
        """The default title of the document."""
        if self.legend:
            return f"Decision tree for {self.target_name}"
        return "Phylogeny" if self.scale else "Tree"

    @property
    def legend_note(self) -> str:
        """The explanation of "or ?" if an edge has it, and otherwise an empty string."""
        is_needed = any(label.edge_suffix == DEFAULT_SUFFIX for label in self.labels)
        return _DEFAULT_SUFFIX_NOTE if is_needed else ""

    def compute_children(self) -> list[list[int]]:
        """Return the indices of each node's children."""
        children: list[list[int]] = [[] for _ in self.nodes]
        for index, node in enumerate(self.nodes[1:], 1):
            children[node.parent].append(index)
        return children


def build_diagram(
    tree: Drawable, format_label: LabelFormatter | None, max_depth: int | None
) -> Diagram:
    """Return the diagram of `tree` down to `max_depth`."""
    nodes = truncate_to_depth(create_accessor(tree), max_depth)
    return build_diagram_from_nodes(tree, nodes, format_label)


def build_diagram_from_nodes(
    tree: Drawable, nodes: list[DiagramNode], format_label: LabelFormatter | None = None
) -> Diagram:
    """Return the diagram that displays only `nodes` of `tree`."""
    if isinstance(tree, Model):
        if format_label is not None:
            raise TreecraftError(
                "label must be None for a Model, which generates its own labels. "
                "To use label, pass model.tree instead of the model."
            )
        return _build_model_diagram(tree, nodes)
    scale = None
    if nodes and all(isinstance(node.source.value, Clade) for node in nodes):
        labels = build_clade_labels(nodes, format_label)
        scale = compute_phylogeny_scale(nodes)
    else:
        format_label = format_label or str
        labels = [NodeLabel(str(format_label(node.source.value))) for node in nodes]
    return Diagram(nodes, _add_hidden_leaf_counts(nodes, labels), scale=scale)


def validate_direction(direction: Direction | None) -> None:
    """Raise TreecraftError unless `direction` is "down", "right" or None."""
    if direction is not None and direction not in get_args(Direction):
        suggestion = format_suggestion(direction, get_args(Direction))
        raise TreecraftError(f"Invalid direction {direction!r}. {suggestion}")


def get_rank_direction(diagram: Diagram, direction: Direction | None) -> Literal["TB", "LR"]:
    """Return `direction` as Graphviz and Mermaid write it: top to bottom, or left to right.

    If `direction` is None, only a phylogeny is left to right.
    """
    validate_direction(direction)
    is_horizontal = direction == "right" if direction else diagram.scale is not None
    return "LR" if is_horizontal else "TB"


def _build_model_diagram(model: Model, nodes: list[DiagramNode]) -> Diagram:
    build_labels = build_classification_labels if model.classes else build_regression_labels
    labels, legend = build_labels(model.node_table, [node.source for node in nodes])
    labels = _add_hidden_leaf_counts(nodes, labels)
    return Diagram(nodes, labels, _format_target_name(model), legend, _format_legend_title(model))


def _format_target_name(model: Model) -> str:
    """Return the name of the target, abbreviated if it has many columns."""
    columns = model.objective.target_columns if model.objective else ()
    if (omitted_count := len(columns) - MAX_DISPLAYED_OUTPUTS) <= 0:
        return model.target.name
    return f"{', '.join(columns[:MAX_DISPLAYED_OUTPUTS])} and {omitted_count:,} more"


def _format_legend_title(model: Model) -> str:
    """Return the name of what the colors show, which is the first of several outputs."""
    names = (model.objective and model.objective.output_names) or (_format_target_name(model),)
    return names[0] if len(names) == 1 else f"Color: {names[0]}"


def _add_hidden_leaf_counts(nodes: list[DiagramNode], labels: list[NodeLabel]) -> list[NodeLabel]:
    """Return `labels`, with one more detail line for each truncated node."""
    return [
        label._replace(details=(*label.details, format_hidden_leaf_count(node.hidden_leaf_count)))
        if node.hidden_leaf_count
        else label
        for node, label in zip(nodes, labels, strict=True)
    ]
