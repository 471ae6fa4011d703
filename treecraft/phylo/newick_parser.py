"""Parsing Newick text into trees.

Newick is a sequence of labels, each followed by one of the delimiters `( ) , ;`. `TOKEN_PATTERN`
matches one label with its delimiter. It also captures the parts of a simple `name:length` label;
any other label is parsed again with `LABEL_PATTERN`. The quantifiers are possessive, so parsing
takes linear time.
"""

import re
import reprlib
from collections.abc import Iterator
from itertools import islice
from math import isfinite

from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.phylo.clade import (
    NUMBER_PATTERN,
    Clade,
    Comment,
    CommentPosition,
    create_uncommented_clade,
)
from treecraft.runtime.gc_pause import pause_gc
from treecraft.tree import Leaf, Node, Tree


def _compile_comment_pattern(max_depth: int) -> re.Pattern[str]:
    """Return a pattern for balanced square brackets, nested at most `max_depth` deep."""
    pattern = r"\[[^][]*+\]"
    for _ in range(max_depth - 1):
        pattern = rf"\[(?:[^][]++|{pattern})*+\]"
    return re.compile(pattern)


MAX_COMMENT_DEPTH = 8
COMMENT_PATTERN = _compile_comment_pattern(MAX_COMMENT_DEPTH)

_TRIVIA = rf"(?:\s++|{COMMENT_PATTERN.pattern})*+"  # Whitespace and comments.
# Single-quoted, double-quoted, unquoted or empty.
_NAME = r"""(?>'(?:[^']++|'')*+'|"(?:[^"]++|"")*+"|[^][(),:;'"][^][(),:;\r\n]*+|)"""
_LENGTH = r"[^][(),:;\s]*+"
_GENERAL_LABEL = rf"{_TRIVIA}{_NAME}{_TRIVIA}(?::{_TRIVIA}{_LENGTH}{_TRIVIA}|)"
# The length has too few digits to overflow a float, so it needs no validation.
_SIMPLE_LABEL = r"([-.0-9A-Z_a-z]*+)(?::([0-9]{1,99}+\.?+[0-9]*+(?:e-[0-9]++|))|)"

# The same syntax as _GENERAL_LABEL, with a group for each part.
LABEL_PATTERN = re.compile(
    rf"({_TRIVIA})({_NAME})({_TRIVIA})(?::({_TRIVIA})({_LENGTH})({_TRIVIA})|)"
)
# The groups are the opening parentheses, a simple label's name and length, a general label, and the
# delimiter. If no delimiter follows the label, the last group captures the rest of the text.
TOKEN_PATTERN = re.compile(
    rf"(\(*+)(?:{_SIMPLE_LABEL}(?=[,);])|({_GENERAL_LABEL}))([(),;]|.*)", re.DOTALL
)
OPEN_PARENTHESES_GROUP, GENERAL_LABEL_GROUP, DELIMITER_GROUP = 1, 4, 5

UNLABELED_LEAF = Leaf(Clade())


class _TokenError(Exception):
    """A syntax error in the current token, `offset` characters into a group of `TOKEN_PATTERN`."""

    def __init__(self, description: str, group: int, offset: int = 0) -> None:
        super().__init__(description)
        self.group = group
        self.offset = offset


def from_newick(text: str) -> Tree[Clade]:
    """Parse Newick `text` that contains exactly one tree.

    >>> from_newick("(elm:1,'sugar maple':2.5);")
    Node(Clade('', None), (Leaf(Clade('elm', 1.0)), Leaf(Clade('sugar maple', 2.5))))
    """
    trees = from_newick_all(text)
    if len(trees) > 1:
        raise TreecraftError(f"text contains {len(trees)} trees. Read them with from_newick_all.")
    return trees[0]


def from_newick_all(text: str) -> list[Tree[Clade]]:
    """Parse Newick `text` that contains one or more trees.

    >>> [len(tree.children) for tree in from_newick_all("(a,b); (a,b,c);")]
    [2, 3]
    """
    if not isinstance(text, str):
        raise TreecraftError(
            f"text must be a Newick string, not a {type(text).__name__}. "
            "Read a file with read_text()."
        )
    text = text.removeprefix("\ufeff")
    if re.match(r"(?i)\s*+#nexus", text):
        raise TreecraftError("NEXUS files are not supported. Export the trees as Newick.")
    with pause_gc():
        # findall is faster than finditer but has no positions, so an error computes its own.
        tokens = iter(TOKEN_PATTERN.findall(text))
        try:
            return _parse_trees(tokens)
        except _TokenError as error:
            raise _build_syntax_error(error, text, len(list(tokens))) from None


def _parse_trees(tokens: Iterator[tuple[str, ...]]) -> list[Tree[Clade]]:
    """Return the trees in `tokens`, each of which is the groups of a match of `TOKEN_PATTERN`."""
    stack: list[list[Tree[Clade]]] = []  # The earlier siblings of each clade with an unclosed "(".
    siblings: list[Tree[Clade]] = []  # If the stack is empty, these are the complete trees.
    children: tuple[Tree[Clade], ...] = ()  # The children of the clade whose label is next.
    leading_comments: dict[int, tuple[Comment, ...]] = {}  # Those before an unclosed "(", by depth.
    for open_parentheses, name, length, general_label, delimiter in tokens:
        if open_parentheses:
            if children:
                raise _TokenError("a ',' or ';' is missing before '('", OPEN_PARENTHESES_GROUP)
            for _ in open_parentheses:
                stack.append(siblings)
                siblings = []

        if general_label:
            clade = _parse_general_label(general_label, children)
        else:
            clade = create_uncommented_clade(
                name, float(length) if length else None, not children, False
            )

        if not children:
            node: Tree[Clade] = Leaf(clade)
        elif leading_comments and len(stack) in leading_comments:
            node = _add_comments(Node(clade, children), leading=leading_comments.pop(len(stack)))
        else:
            node = Node(clade, children)

        if delimiter == "," and stack:
            siblings.append(node)
            children = ()
        elif delimiter == ")" and stack:
            children = (*siblings, node)
            siblings = stack.pop()
        elif delimiter == "(" and _is_only_trivia(node):
            leading_comments[len(stack)] = clade.comments
            stack.append(siblings)
            siblings = []
        elif not stack and (delimiter == ";" or (children and not delimiter)):
            if not (siblings and node == UNLABELED_LEAF):  # A repeated ";" is not another tree.
                siblings.append(node)
            children = ()
        elif not stack and not delimiter and siblings and _is_only_trivia(node):
            # Comments after the last ";" belong to the last tree.
            trailing = tuple(Comment(comment.text, "after_tree") for comment in clade.comments)
            siblings[-1] = _add_comments(siblings[-1], trailing=trailing)
        else:
            raise _TokenError(_describe_invalid_delimiter(delimiter, len(stack)), DELIMITER_GROUP)
    return siblings


def _parse_general_label(label: str, children: tuple[Tree[Clade], ...]) -> Clade:
    """Parse the `label` of a node with `children`, allowing quotes, comments and whitespace."""
    parts = LABEL_PATTERN.findall(label)[0]
    before, name, after_name, after_colon, length_text, after_length = parts
    if length_text and not (NUMBER_PATTERN.fullmatch(length_text) and isfinite(float(length_text))):
        raise _TokenError(
            f"the length {reprlib.repr(length_text)} is not a finite number",
            GENERAL_LABEL_GROUP,
            offset=len(label) - len(after_length) - len(length_text),
        )
    quote = name[0] if name.startswith(("'", '"')) else ""
    name = name[1:-1].replace(quote * 2, quote) if quote else name.rstrip()
    length = float(length_text) if length_text else None
    if "[" not in label:
        return create_uncommented_clade(name, length, not children, bool(quote))

    # Normalize the positions, so that writing the clade and parsing it again preserves them.
    if not length_text:
        after_name, after_colon = after_name + after_colon, ""
    if children:  # For an internal node, "before" means before its "(".
        before, after_name = "", before + after_name
    elif not name:
        before, after_name = before + after_name, ""
    comments = (
        _parse_comments(before, "before")
        + _parse_comments(after_name, "after_name")
        + _parse_comments(after_colon, "after_colon")
        + _parse_comments(after_length, "after_length")
    )
    return Clade(name, length, comments, is_tip=not children, is_quoted=bool(quote))


def _parse_comments(trivia: str, position: CommentPosition) -> tuple[Comment, ...]:
    """Return the comments in `trivia`, a run of whitespace and comments."""
    if not trivia:
        return ()
    return tuple(Comment(text[1:-1], position) for text in COMMENT_PATTERN.findall(trivia))


def _add_comments(
    node: Tree[Clade], leading: tuple[Comment, ...] = (), trailing: tuple[Comment, ...] = ()
) -> Tree[Clade]:
    """Return `node` with `leading` before its own comments and `trailing` after them."""
    return evolve(node, value=evolve(node.value, comments=leading + node.value.comments + trailing))


def _is_only_trivia(node: Tree[Clade]) -> bool:
    """Return whether `node` has no children, name or length. It may have comments."""
    return not (node.children or node.value.name) and node.value.length is None


def _describe_invalid_delimiter(remaining_text: str, depth: int) -> str:
    """Describe why `remaining_text` cannot follow a label inside `depth` unclosed parentheses."""
    match remaining_text[:1]:
        case "" | ";" if depth:
            return f"the tree ends with {depth} '(' still open"
        case "":
            return "expected a tree, such as (a,b);"
        case ")":
            return "this ')' has no matching '('"
        case ",":
            return "this ',' is outside all parentheses"
        case "(":
            return "a ',' or ';' is missing before '(', or the name needs 'quotes'"
        case "[":
            return f"this comment is never closed, or is nested more than {MAX_COMMENT_DEPTH} deep"
        case "'" | '"':
            return "this quote is never closed, or a ',' is missing before it"
        case character:
            return f"unexpected {character!r}: a ',' is missing, or the name needs 'quotes'"


def _build_syntax_error(error: _TokenError, text: str, unread_token_count: int) -> TreecraftError:
    """Return `error` with its line and column; `unread_token_count` tokens follow its token."""
    token_index = len(TOKEN_PATTERN.findall(text)) - unread_token_count - 1
    token = next(islice(TOKEN_PATTERN.finditer(text), token_index, None))
    lines = re.split(r"\r\n?|\n", text[: token.start(error.group) + error.offset])
    return TreecraftError(f"Bad Newick at line {len(lines)}, column {len(lines[-1]) + 1}: {error}.")
