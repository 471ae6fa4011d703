"""The exception and warning types, and suggestions for misspelled names."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_LISTED_NAMES = 12


class TreecraftError(ValueError):
    """Invalid input. The message states the problem, its location and the correction."""


class TreecraftWarning(UserWarning):
    """A condition that the user should know about, although the result is valid."""


def format_suggestion(name: object, valid_names: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of `valid_names` to `name`, or lists them.

    >>> format_suggestion("gimi", ["gain", "gini"])
    "Did you mean 'gini'?"
    >>> format_suggestion("x", ["gain", "gini"])
    "Choose from 'gain', 'gini'."
    """
    choices = list(valid_names)
    if not choices:
        return "There are none to choose from."
    choices_by_casefold = {choice.casefold(): choice for choice in choices}
    if matches := get_close_matches(str(name).casefold(), choices_by_casefold, n=1):
        return f"Did you mean {choices_by_casefold[matches[0]]!r}?"
    choices_text = ", ".join(map(repr, choices[:MAX_LISTED_NAMES]))
    if len(choices) > MAX_LISTED_NAMES:
        choices_text += ", ..."
    return f"Choose from {choices_text}."
