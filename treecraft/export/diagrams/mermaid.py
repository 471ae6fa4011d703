"""Renders a tree, phylogeny or model as a Mermaid flowchart."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from treecraft.export.diagrams.colors import (
    TEXT_COLOR,
    compute_background_color,
    compute_border_color,
)
from treecraft.export.diagrams.diagram import (
    Diagram,
    Direction,
    Drawable,
    LabelFormatter,
    build_diagram,
    get_rank_direction,
)
from treecraft.export.diagrams.node_labels import (
    NodeLabel,
    format_detail_lines,
    wrap_edge_label,
    wrap_title,
)
from treecraft.runtime.gc_pause import pause_gc

# Mermaid interprets Markdown, HTML, formulas, icons and directives in a label, so only characters
# that are known to be safe stay unescaped. Even in quotes, "direction TB" is a statement.
_UNSAFE_CHARACTER_PATTERN = re.compile(
    r"""
      [^\w ,.:%()?≤-]                                   # Not in the allowlist.
    | (?<![^\W_])[_-] | [_-](?![^\W_])                  # _ or - that is not inside a word.
    | (?<!\d)[.%] | \.(?!\d) | :(?!\ ) | (?<=\d)\)      # Directives, links, icons and lists.
    | ^\  | (?<=direction)\  | (?<=\ )\                 # Spaces that are syntax or are dropped.
    """,
    re.VERBOSE,
)
_ESCAPED_SPACE = "#32;"


def to_mermaid(
    tree: Drawable,
    *,
    label: LabelFormatter | None = None,
    max_depth: int | None = None,
    direction: Direction | None = None,
) -> str:
    """Return `tree`, down to `max_depth`, as Mermaid source, which GitHub and many wikis render.

    `label` converts a node's value to its text. `direction` is "down" or "right".

    >>> from treecraft import Leaf, Node
    >>> print(to_mermaid(Node("firm", [Leaf("R&D")])), end="")
    flowchart TB
      n0("firm")
      n0 --- n1("R#38;D")
    """
    with pause_gc():
        diagram = build_diagram(tree, label, max_depth)
        lines = [
            f"flowchart {get_rank_direction(diagram, direction)}",
            *_generate_node_lines(diagram),
            *_generate_style_lines(diagram.labels),
        ]
        return "\n  ".join(lines) + "\n"


def _generate_node_lines(diagram: Diagram) -> Iterator[str]:
    """Yield a line for each node, which also declares the edge from its parent."""
    for index, (node, label) in enumerate(zip(diagram.nodes, diagram.labels, strict=True)):
        title_lines = list(wrap_title(label))
        title_lines[-1] = f"{title_lines[-1]} {label.annotation}".rstrip()
        declaration = f"n{index}({_quote_lines(title_lines + format_detail_lines(label))})"
        edge_lines = wrap_edge_label(label.edge_items, label.edge_suffix)
        edge_text = f"|{_quote_lines(edge_lines)}|" if edge_lines else ""
        yield f"n{node.parent} ---{edge_text} {declaration}" if index else declaration


def _generate_style_lines(labels: list[NodeLabel]) -> Iterator[str]:
    """Yield a style class for each distinct leaf color, and assign the leaves to it."""
    node_ids_by_style: dict[str, list[str]] = {}
    for index, label in enumerate(labels):
        if label.leaf_fill:
            background_color = compute_background_color(label.leaf_fill)
            border_color = compute_border_color(label.leaf_fill)
            style = f"fill:{background_color},stroke:{border_color},color:{TEXT_COLOR}"
            node_ids_by_style.setdefault(style, []).append(f"n{index}")
    for style_index, (style, node_ids) in enumerate(node_ids_by_style.items()):
        yield f"classDef c{style_index} {style}"
        yield f"class {','.join(node_ids)} c{style_index}"


def _quote_lines(lines: Iterable[str]) -> str:
    text = "<br>".join(map(_escape_text, lines))
    return f'"{text or _ESCAPED_SPACE}"'


@lru_cache(maxsize=4096)
def _escape_text(line: str) -> str:
    return _UNSAFE_CHARACTER_PATTERN.sub(lambda match: f"#{ord(match[0])};", line)
