"""The hook specifications. A hook returns factories by name; their parameters are the options."""

from collections.abc import Callable, Mapping

import pluggy

from treecraft.hooks.contributions import Criterion, Objective, Pruner, StoppingRule

PROJECT_NAME = "treecraft"  # Also the entry-point group.

hookspec = pluggy.HookspecMarker(PROJECT_NAME)
hookimpl = pluggy.HookimplMarker(PROJECT_NAME)


@hookspec
def treecraft_criteria() -> Mapping[str, Callable[..., Criterion | Objective]]:
    """Return the plugin's factories of criteria and objectives, by name."""
    raise NotImplementedError


@hookspec
def treecraft_stopping_rules() -> Mapping[str, Callable[..., StoppingRule]]:
    """Return the plugin's stopping rule factories, by name."""
    raise NotImplementedError


@hookspec
def treecraft_pruners() -> Mapping[str, Callable[..., Pruner]]:
    """Return the plugin's pruner factories, by name."""
    raise NotImplementedError
