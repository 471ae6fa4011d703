"""The value at each node of a phylogeny.

Stored pickles refer to `Clade` and `Comment` in this module and contain their fields, so neither
the classes nor the fields can be moved, renamed or reordered.
"""

import re
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from attrs import field, frozen

from treecraft.runtime.pickling import unpickle_with_defaults

CommentPosition: TypeAlias = Literal[
    "before", "after_name", "after_colon", "after_length", "after_tree"
]

NUMBER_PATTERN = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
# A quoted string is matched as one token, so that the commas and brackets in it are ignored.
_ANNOTATION_TOKEN_PATTERN = re.compile(r'"[^"]*"|[][{},]')

_NUMBER = NUMBER_PATTERN.pattern
# A number; IQ-TREE's "81.5/97", which can start with a node's name; or ASTRAL's "[pp1=0.9;...]".
_SUPPORT_LABEL_PATTERN = re.compile(
    rf"(?:(?:Node[0-9]++|{_NUMBER}|)/)*+({_NUMBER})|\[(?:[^;]*+;)*?pp1=({_NUMBER})[];].*"
)
# The annotations that hold a support value: BEAST's, MrBayes's, NHX's, and two generic names.
_SUPPORT_ANNOTATION_KEYS = ("posterior", "prob", "B", "support", "bootstrap")


@frozen
class Comment:
    """The `text` between a pair of square brackets, and its `position` in the clade's Newick."""

    text: str
    position: CommentPosition = "after_name"


@unpickle_with_defaults
@frozen(repr=False, weakref_slot=False)
class Clade:
    """A node's name, the length of the branch to its parent, and its comments.

    The parser sets `is_tip` for a node without children, and `is_quoted` for a name in quotes.
    Neither affects equality.

    >>> clade = Clade("95", 0.5, (Comment("&rate=1.5,range={1,2}"),))
    >>> clade.support, clade.annotations
    (95.0, {'rate': '1.5', 'range': '{1,2}'})
    """

    name: str = ""
    length: float | None = None
    comments: tuple[Comment, ...] = ()
    is_tip: bool = field(default=False, eq=False, kw_only=True)
    is_quoted: bool = field(default=False, eq=False, kw_only=True)

    @property
    def support(self) -> float | None:
        """The support value in the name or, failing that, in a comment. A tip has None."""
        if self.is_tip:
            return None
        numbers = filter(NUMBER_PATTERN.fullmatch, _generate_support_candidates(self))
        return next(map(float, numbers), None)

    @property
    def annotations(self) -> dict[str, str]:
        """The fields of `[&key=value,...]` and `[&&NHX:key=value:...]` comments, as strings."""
        fields = (
            field_text.partition("=")
            for comment in self.comments
            for field_text in _split_annotation_fields(comment.text)
        )
        return {key.strip(): value.strip() for key, _, value in fields if key.strip()}

    def __str__(self) -> str:
        return (self.name if self.length is None else f"{self.name}:{self.length:g}") or "•"

    def __repr__(self) -> str:
        comments_repr = f", {self.comments!r}" if self.comments else ""
        return f"Clade({self.name!r}, {self.length!r}{comments_repr})"


class _MutableClade:
    """A class with the slots of `Clade`, so that its instances can be reassigned to `Clade`."""

    __slots__ = ("comments", "is_quoted", "is_tip", "length", "name")


def create_uncommented_clade(
    name: str, length: float | None, is_tip: bool, is_quoted: bool
) -> Clade:
    """Return a `Clade` without comments, avoiding the slow field assignment of a frozen class."""
    clade: Any = _MutableClade()
    clade.name, clade.length, clade.comments = name, length, ()
    clade.is_tip, clade.is_quoted = is_tip, is_quoted
    clade.__class__ = Clade
    return clade  # type: ignore[no-any-return]


def convert_to_clade(value: object) -> Clade:
    """Return `value` if it is a `Clade`, and otherwise a `Clade` named `str(value)`."""
    return value if isinstance(value, Clade) else Clade(str(value))


def _generate_support_candidates(clade: Clade) -> Iterator[str]:
    """Yield the strings that are the support of `clade` if numeric, in order of precedence."""
    if match := _SUPPORT_LABEL_PATTERN.fullmatch(clade.name):
        yield match[1] or match[2]
    annotations = clade.annotations
    yield from (
        annotations[key].strip('"') for key in _SUPPORT_ANNOTATION_KEYS if key in annotations
    )
    for comment in clade.comments:
        # RAxML writes ":1[74]". Without a length, a number can be the weight of a whole tree.
        precedes_length = comment.position == "after_name" and clade.length is not None
        if precedes_length or comment.position in ("after_colon", "after_length"):
            yield comment.text.strip()


def _split_annotation_fields(comment_text: str) -> Iterator[str]:
    """Yield each `key=value` of an annotation comment, and nothing for any other comment."""
    if comment_text.startswith("&&NHX"):
        yield from comment_text.split(":")[1:]
    elif comment_text.startswith("&"):
        field_start, bracket_depth = 1, 0
        for token in _ANNOTATION_TOKEN_PATTERN.finditer(comment_text):
            bracket_depth += (token[0] in "{[") - (token[0] in "}]")
            if token[0] == "," and not bracket_depth:
                yield comment_text[field_start : token.start()]
                field_start = token.end()
        yield comment_text[field_start:]
