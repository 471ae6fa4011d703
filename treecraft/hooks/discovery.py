"""Loading plugins and collecting their factories. An error in one plugin affects no other."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from inspect import getdoc
from typing import Any, Literal, TypeAlias

import pluggy
from attrs import field, frozen

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.hooks import specs
from treecraft.hooks.spec_parser import NAME_PATTERN, get_option_signature

FactoryKind: TypeAlias = Literal["criterion", "stopping rule", "pruner"]
FactoriesByName: TypeAlias = Mapping[str, Callable[..., Any]]

HOOK_KINDS: dict[str, FactoryKind] = {
    "treecraft_criteria": "criterion",
    "treecraft_stopping_rules": "stopping rule",
    "treecraft_pruners": "pruner",
}
BUILTIN_PACKAGE = "treecraft-toolkit"
_BUILTIN_MODULES = (
    "treecraft.builtin.criteria",
    "treecraft.builtin.objectives",
    "treecraft.builtin.stopping",
    "treecraft.builtin.pruners",
)


@frozen
class PluginFactory:
    """A named factory for a criterion, stopping rule or pruner, and the package that has it."""

    kind: FactoryKind
    name: str
    package: str
    factory: Callable[..., Any] = field(repr=False)

    @property
    def options(self) -> str:
        """The factory's parameters, such as "alpha=0.05, corrected=False"."""
        return ", ".join(map(str, get_option_signature(self.factory).parameters.values()))

    @property
    def summary(self) -> str:
        """The first paragraph of the factory's docstring, on one line."""
        function = self.factory.func if isinstance(self.factory, partial) else self.factory
        first_paragraph = (getdoc(function) or "").split("\n\n")[0]
        return " ".join(first_paragraph.split())


@frozen
class PluginLoadFailure:
    """A plugin that failed to load, and the reason."""

    package: str
    plugin: str
    reason: str

    def __str__(self) -> str:
        return f"The plugin {self.plugin!r} of {self.package} failed to load: {self.reason}"


@frozen(eq=False)
class Catalogue:
    """The available factories (`offers`), and the plugins that failed to load (`failures`)."""

    offers: tuple[PluginFactory, ...]
    failures: tuple[PluginLoadFailure, ...] = ()


def discover_plugins() -> Catalogue:
    """Load the built-in and the installed plugins, and return their catalogue."""
    factories: list[PluginFactory] = []
    failures = []
    for package, plugin_name, load_plugin in _generate_plugin_loaders():
        try:
            factories += collect_plugin_factories(load_plugin(), package)
        except (Exception, SystemExit) as error:
            reason = f"{type(error).__name__}: {error}"
            failures.append(PluginLoadFailure(package, plugin_name, reason))
    return Catalogue(tuple(factories), tuple(failures))


def _generate_plugin_loaders() -> Iterator[tuple[str, str, Callable[[], object]]]:
    """Yield each plugin's package, its name, and a function that imports it."""
    for module_name in _BUILTIN_MODULES:
        yield BUILTIN_PACKAGE, module_name, partial(import_module, module_name)
    # pluggy's own loader stops at the first failure, and skips an entry point whose name is in use.
    installed = entry_points(group=specs.PROJECT_NAME)
    for entry_point in sorted(installed, key=lambda entry_point: entry_point.value):
        package = entry_point.dist.name if entry_point.dist else entry_point.name
        yield package, entry_point.value, entry_point.load


def collect_plugin_factories(plugin: object, package: str) -> list[PluginFactory]:
    """Call each hook of `plugin`, and return the factories."""
    manager = pluggy.PluginManager(specs.PROJECT_NAME)  # One per plugin, for isolation.
    manager.add_hookspecs(specs)
    manager.register(plugin)
    implemented_hooks = {hook.name for hook in manager.get_hookcallers(plugin) or ()}
    _validate_hooks(plugin, implemented_hooks)
    factories = []
    for hook_name, kind in HOOK_KINDS.items():
        if hook_name in implemented_hooks:
            # pluggy discards a result of None, but a hook without `return` must be reported.
            for hook_result in getattr(manager.hook, hook_name)() or [None]:
                factories += build_plugin_factories(kind, hook_result, package)
    return factories


def _validate_hooks(plugin: object, implemented_hooks: set[str]) -> None:
    """Raise TreecraftError for a misspelled or undecorated hook, which pluggy ignores."""
    if unknown_hooks := sorted(implemented_hooks - set(HOOK_KINDS)):
        suggestion = format_suggestion(unknown_hooks[0], HOOK_KINDS)
        raise TreecraftError(f"There is no hook {unknown_hooks[0]!r}. {suggestion}")
    for hook_name in HOOK_KINDS:
        if hook_name not in implemented_hooks and hasattr(plugin, hook_name):
            raise TreecraftError(
                f"{hook_name} must be a plain function or method "
                "decorated with @treecraft.hookimpl."
            )
    if not implemented_hooks:
        raise TreecraftError(
            f"The plugin has no hook. Decorate {' or '.join(HOOK_KINDS)} with @treecraft.hookimpl."
        )


def build_plugin_factories(
    kind: FactoryKind, factories: FactoriesByName | None, package: str
) -> list[PluginFactory]:
    """Return a record for each item of `factories`, or raise TreecraftError if one is invalid."""
    if not isinstance(factories, Mapping):
        raise TreecraftError(
            f"Provide each {kind} in a dict of name to factory, not {factories!r}."
        )
    for name, factory in factories.items():
        _validate_factory(kind, name, factory)
    return [PluginFactory(kind, name, package, factory) for name, factory in factories.items()]


def _validate_factory(kind: FactoryKind, name: object, factory: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
        raise TreecraftError(f"{name!r} is not a valid {kind} name. Use letters, digits and _ . -")
    if not callable(factory):
        raise TreecraftError(
            f"Provide a function that returns the {kind} {name!r}, not the {kind} itself."
        )
    try:
        get_option_signature(factory)
    except ValueError:
        raise TreecraftError(
            f"The factory of the {kind} {name!r} has no signature. Wrap it in a Python function."
        ) from None
