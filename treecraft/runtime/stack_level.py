"""Attributing a warning to the user's line, however deep in the package it is issued."""

import sys
from traceback import walk_stack


def find_caller_stack_level() -> int:
    """Return the `stacklevel` of the first frame outside treecraft, for the function that warns."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe(1)))
    levels = (level for level, name in enumerate(modules, 1) if not name.startswith("treecraft."))
    return next(levels, 1)
