"""The command `plugins`."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from inspect import formatannotation, signature

import treecraft
from treecraft.cli.console import colorize_text, print_diagnostic
from treecraft.cli.streams import write_json, write_lines
from treecraft.hooks.discovery import PluginFactory
from treecraft.tree import escape_unprintable

_FACTORY_FIELDS = "kind", "name", "options", "summary", "package"
_HEADINGS_BY_KIND = {
    "criterion": "Criteria (--criterion)",
    "stopping rule": "Stopping rules (--stop)",
    "pruner": "Pruners (--prune)",
}
_SUMMARY_INDENT = " " * 6
_MIN_SUMMARY_WIDTH = 20


def run_plugins(*, as_json: bool) -> None:
    """List every criterion, stopping rule and pruner, and warn of plugins that failed to load."""
    catalogue = treecraft.catalogue()
    failure_messages = list(map(str, catalogue.failures))
    if as_json:
        factories = [
            {field: getattr(factory, field) for field in _FACTORY_FIELDS}
            for factory in catalogue.offers
        ]
        write_json({"offers": factories, "failures": failure_messages})
    else:
        write_lines(_format_factories_by_kind(catalogue.offers))
    for message in failure_messages:
        print_diagnostic("warning", message)


def _format_factories_by_kind(factories: Sequence[PluginFactory]) -> Iterator[str]:
    for index, (kind, heading) in enumerate(_HEADINGS_BY_KIND.items()):
        yield f"\n{heading}" if index else heading
        for factory in factories:
            if factory.kind == kind:
                yield from _format_factory(factory)


def _format_factory(factory: PluginFactory) -> Iterator[str]:
    options = f"({factory.options})" if factory.options else ""
    label = "  objective" if _returns_objective(factory) else ""
    package = colorize_text(escape_unprintable(f"[{factory.package}]"), "faint", sys.stdout)
    yield f"  {escape_unprintable(factory.name + options)}{label}  {package}"
    width = max(shutil.get_terminal_size().columns - len(_SUMMARY_INDENT), _MIN_SUMMARY_WIDTH)
    for line in textwrap.wrap(escape_unprintable(factory.summary), width):
        yield _SUMMARY_INDENT + line


def _returns_objective(factory: PluginFactory) -> bool:
    """Read the return annotation, because calling the factory can require its options."""
    annotation = formatannotation(signature(factory.factory).return_annotation)
    return annotation.strip("'").rpartition(".")[2] == "Objective"
