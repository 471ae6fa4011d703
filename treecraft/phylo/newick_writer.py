"""Writing trees as Newick text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from math import inf, isfinite
from typing import Any

from treecraft.errors import TreecraftError
from treecraft.phylo.clade import Clade, convert_to_clade
from treecraft.phylo.newick_parser import COMMENT_PATTERN
from treecraft.tree.limits import UNVALIDATED_NODE_COUNT, validate_expanded_size
from treecraft.tree.nodes import EMPTY, Tree

# A name needs quotes if it has a character that Newick reserves or that NEXUS parsers misread.
_find_reserved_character = re.compile(r"""[][(),:;'\s"{}=\\\ufeff]|^#""").search


def to_newick(tree: Tree[Any]) -> str:
    """Return `tree` as one line of Newick. A value that is not a `Clade` is written as a name.

    >>> from treecraft import Leaf, Node
    >>> to_newick(Node(Clade(), [Leaf(Clade("elm", 1.0)), Leaf("hen's egg")]))
    "(elm:1,'hen''s egg');"
    """
    if tree is EMPTY:
        raise TreecraftError("tree is EMPTY, which Newick cannot represent.")
    # A "," is appended after every node, and the last sibling's is then replaced by ")" or ";".
    parts: list[str] = []
    append_part = parts.append
    # Each entry is an ancestor's label, which follows its ")", and its unvisited siblings.
    stack: list[tuple[str, Iterator[Tree[Any]]]] = []
    unvisited = iter([tree])
    max_unvalidated_parts: float = 3 * UNVALIDATED_NODE_COUNT  # A node has two to four parts.
    while True:
        for node in unvisited:
            if node is EMPTY:
                continue
            clade = node.value if type(node.value) is Clade else convert_to_clade(node.value)
            name, length = clade.name, clade.length
            # Other parsers read an unquoted underscore as a space, so a quoted one stays quoted.
            if (
                name
                and not name.isalnum()
                and (_find_reserved_character(name) or (clade.is_quoted and "_" in name))
            ):
                name = "'" + name.replace("'", "''") + "'"
            # The common case is inlined. The remainder excludes integers, infinities and NaN.
            if type(length) is float and length % 1.0 > 0.0 and not clade.comments:
                label = f"{name}:{length!r}"
            else:
                leading_comments, label = _format_clade(name, clade, not stack)
                append_part(leading_comments)
            if node.children:
                append_part("(")
                stack.append((label, unvisited))
                unvisited = iter(node.children)
                break
            append_part(label)
            append_part(",")
        else:
            if not stack:
                parts[-1] = ";" + _format_comments(convert_to_clade(tree.value))["after_tree"]
                return "".join(parts)
            if len(parts) > max_unvalidated_parts:
                validate_expanded_size(tree)
                max_unvalidated_parts = inf
            label, unvisited = stack.pop()
            parts[-1] = ")" + label
            append_part(",")


def _format_clade(quoted_name: str, clade: Clade, is_root: bool) -> tuple[str, str]:
    """Return the text that precedes the children of `clade`, and the label that follows them."""
    length = clade.length
    if length is not None and not isfinite(length):
        raise TreecraftError(f"Cannot write {clade!r}: length must be a finite number or None.")
    length_text = "" if length is None else str(length).removesuffix(".0")
    if not clade.comments:
        return "", f"{quoted_name}:{length_text}" if length_text else quoted_name
    comments = _format_comments(clade)
    label = quoted_name + comments["after_name"] + (":" if length_text else "")
    label += comments["after_colon"] + length_text + comments["after_length"]
    if not is_root:  # The root's are written after the ";".
        label += comments["after_tree"]
    return comments["before"], label


def _format_comments(clade: Clade) -> dict[str, str]:
    """Return the bracketed comments of `clade` by position, with "" for an unused position."""
    text_by_position = defaultdict[str, str](str)
    for comment in clade.comments:
        if not COMMENT_PATTERN.fullmatch(text := f"[{comment.text}]"):
            raise TreecraftError(f"Cannot write the comment {text!r}: balance its brackets.")
        text_by_position[comment.position] += text
    return text_by_position
