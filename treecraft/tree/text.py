"""Rendering a tree or a model as text."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.tree.edits import validate_depth
from treecraft.tree.folds import unfold
from treecraft.tree.limits import (
    MAX_DRAWN_NODES,
    MAX_EXPANDED_NODES,
    count_nodes_by_depth,
    validate_expanded_size,
    validate_padding,
)
from treecraft.tree.nodes import EMPTY, Tree, is_tree
from treecraft.tree.terminal_text import split_label_lines
from treecraft.tree.topdown import (
    LevelLayout,
    compute_level_layouts,
    estimate_topdown_characters,
    render_topdown_lines,
)


class SupportsLabelTree(Protocol):
    """An object, such as a model, that is rendered as a tree of labels."""

    def build_label_tree(self) -> Tree[str]: ...


class IndentStyle(NamedTuple):
    """The strings of a style that renders each node on its own line, indented by its depth."""

    connector: str  # Precedes the first line of a child's label.
    continuation: str  # Precedes the label's other lines, and the child's descendants.
    last_connector: str  # The same two strings, for the last child.
    last_continuation: str
    truncation_marker: str  # Follows the label of a node whose children exceed max_depth.


INDENT_STYLES = {
    "unicode": IndentStyle("├── ", "│   ", "└── ", "    ", " …"),
    "ascii": IndentStyle("|-- ", "|   ", "`-- ", "    ", " ..."),
    "indent": IndentStyle("  ", "  ", "  ", "  ", " ..."),
    "plain": IndentStyle("", "", "", "", " ..."),
}
STYLE_NAMES = (*INDENT_STYLES, "topdown")


def render(
    tree: Tree[Any] | SupportsLabelTree,
    style: str = "unicode",
    *,
    label: Callable[[Any], object] = str,
    max_depth: int | None = None,
) -> str:
    """Return a tree or a model as text, showing `label(value)` for each node down to `max_depth`.

    `style` is "unicode", "ascii", "indent", "plain" or "topdown".

    >>> from treecraft import Leaf, Node
    >>> print(render(Node("trees", [Node("maple", [Leaf("sugar")]), Leaf("elm")])))
    trees
    ├── maple
    │   └── sugar
    └── elm
    """
    _validate_options(style, max_depth)
    root = _convert_to_tree(tree)
    if style == "topdown":
        levels = _compute_topdown_levels(root, label, max_depth)
        validate_padding(estimate_topdown_characters(levels))
        return "\n".join(render_topdown_lines(levels))
    node_counts = count_nodes_by_depth(root, MAX_EXPANDED_NODES, max_depth)
    total_depth = sum(depth * node_count for depth, node_count in enumerate(node_counts))
    validate_padding(total_depth * len(INDENT_STYLES[style].connector))
    return "\n".join(_render_indented_lines(root, INDENT_STYLES[style], label, max_depth))


def render_lines(
    tree: Tree[Any] | SupportsLabelTree,
    style: str = "unicode",
    *,
    label: Callable[[Any], object] = str,
    max_depth: int | None = None,
) -> Iterator[str]:
    """Return an iterator over the lines of `render`.

    >>> from treecraft import level_tree
    >>> lines = render_lines(level_tree(60), "ascii")
    >>> next(lines), next(lines)
    ('1', '|-- 2')
    """
    _validate_options(style, max_depth)
    root = _convert_to_tree(tree)
    if style == "topdown":
        return render_topdown_lines(_compute_topdown_levels(root, label, max_depth))
    return _render_indented_lines(root, INDENT_STYLES[style], label, max_depth)


def _validate_options(style: str, max_depth: int | None) -> None:
    if style not in STYLE_NAMES:
        raise TreecraftError(f"Unknown style {style!r}. {format_suggestion(style, STYLE_NAMES)}")
    if max_depth is not None:
        validate_depth(max_depth, "max_depth")


def _convert_to_tree(tree_or_model: Any) -> Tree[Any]:
    """Return a tree unchanged, or the label tree of a model."""
    is_model = hasattr(tree_or_model, "build_label_tree")
    tree: Tree[Any] = tree_or_model.build_label_tree() if is_model else tree_or_model
    if not is_tree(tree):
        raise TreecraftError(
            f"tree must be a tree or a model, not a {type(tree_or_model).__name__}. "
            "Build a tree with from_nested, from_dict, from_pairs or from_paths."
        )
    return tree


def _compute_topdown_levels(
    tree: Tree[Any], format_label: Callable[[Any], object], max_depth: int | None
) -> list[LevelLayout]:
    """Return the layout of `tree` down to `max_depth`, with a marker on each truncated node."""

    def expand_seed(seed: Any) -> tuple[str, list[Any]]:
        node, depth = seed
        label = str(format_label(node.value))
        if node.children and depth == max_depth:
            return label + INDENT_STYLES["unicode"].truncation_marker, []
        return label, [EMPTY if child is EMPTY else (child, depth + 1) for child in node.children]

    validate_expanded_size(tree, MAX_DRAWN_NODES, max_depth)
    return [] if tree is EMPTY else compute_level_layouts(unfold(expand_seed, (tree, 0)))


def _render_indented_lines(
    tree: Tree[Any],
    style: IndentStyle,
    format_label: Callable[[Any], object],
    max_depth: int | None,
) -> Iterator[str]:
    """Yield the labels of `tree` in pre-order, each after the prefix for its depth."""
    inner_prefixes = style.connector, style.continuation
    last_prefixes = style.last_connector, style.last_continuation
    # Each stacked node's indent is a prefix of child_indent. Stacking its length instead of the
    # string keeps the memory linear in the depth.
    child_indent = ""
    stack = [] if tree is EMPTY else [(tree, 0, 0, ("", ""))]
    while stack:
        node, depth, indent_length, (connector, continuation) = stack.pop()
        indent = child_indent[:indent_length]
        label = str(format_label(node.value))
        if children := node.children:
            if depth == max_depth:
                label += style.truncation_marker
            else:
                child_indent, prefixes = indent + continuation, last_prefixes
                for child in reversed(children):
                    if child is not EMPTY:
                        stack.append((child, depth + 1, len(child_indent), prefixes))
                        prefixes = inner_prefixes
        if label.isprintable():
            yield f"{indent}{connector}{label}"
        else:
            for line_index, line in enumerate(split_label_lines(label)):
                yield f"{indent}{continuation if line_index else connector}{line}"
