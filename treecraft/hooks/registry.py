"""Resolving a spec to a criterion, stopping rule or pruner.

A *spec* is the object itself, its factory, or a string with the factory's name and options.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any, TypeAlias, cast

from attrs import evolve

from treecraft.errors import TreecraftError, TreecraftWarning, format_suggestion
from treecraft.hooks.contributions import Criterion, Objective, Pruner, StoppingRule
from treecraft.hooks.discovery import (
    BUILTIN_PACKAGE,
    Catalogue,
    FactoriesByName,
    FactoryKind,
    PluginFactory,
    PluginLoadFailure,
    build_plugin_factories,
    collect_plugin_factories,
    discover_plugins,
)
from treecraft.hooks.spec_parser import FactorySpec, call_factory, parse_factory_spec
from treecraft.table.kinds import Task

CriterionSpec: TypeAlias = Criterion | Objective | str
RuleSpec: TypeAlias = StoppingRule | str
PrunerSpec: TypeAlias = Pruner | str

_DEFAULT_CRITERIA = {"classification": "gain", "regression": "squared_error"}
_REGISTERED_PACKAGE = "registered"  # The package of the factories passed to `registered`.
_CRITERION_CACHE_SIZE = 1024

_get_installed_catalogue = cache(discover_plugins)
_scoped_catalogue: ContextVar[Catalogue | None] = ContextVar("treecraft_plugins", default=None)


def catalogue() -> Catalogue:
    """Return the built-in, installed and registered factories, and the plugins that failed to load.

    >>> factory = catalogue().offers[0]
    >>> factory.kind, factory.name, factory.options, factory.package
    ('criterion', 'gain', '', 'treecraft-toolkit')
    """
    return _scoped_catalogue.get() or _get_installed_catalogue()


@contextmanager
def registered(
    *plugins: object,
    criteria: FactoriesByName | None = None,
    stopping_rules: FactoriesByName | None = None,
    pruners: FactoriesByName | None = None,
) -> Iterator[None]:
    """Register plugins or named factories for one `with` block, in the current thread only.

    >>> with registered(criteria={"error": lambda: Criterion(impurity=lambda p: 1 - p.max())}):
    ...     resolve_criterion("error").name
    'error'
    """
    outer_catalogue = catalogue()
    factories = list(outer_catalogue.offers)
    for plugin in plugins:
        factories += _collect_registered_factories(plugin)
    factories += build_plugin_factories("criterion", criteria or {}, _REGISTERED_PACKAGE)
    factories += build_plugin_factories("stopping rule", stopping_rules or {}, _REGISTERED_PACKAGE)
    factories += build_plugin_factories("pruner", pruners or {}, _REGISTERED_PACKAGE)
    token = _scoped_catalogue.set(evolve(outer_catalogue, offers=tuple(factories)))
    try:
        yield
    finally:
        _scoped_catalogue.reset(token)


def _collect_registered_factories(plugin: object) -> list[PluginFactory]:
    plugin_name = getattr(plugin, "__name__", type(plugin).__name__)
    try:
        return collect_plugin_factories(plugin, plugin_name)
    except TreecraftError:
        raise
    except Exception as error:
        raise TreecraftError(f"The plugin {plugin_name!r} raised {error!r}.") from error


def qualify_builtin_name(name: str) -> str:
    """Return a built-in's name with its package, so that no plugin's name conflicts with it."""
    return f"{BUILTIN_PACKAGE}/{name}"


def resolve_criterion(spec: CriterionSpec) -> Criterion | Objective:
    """Return the criterion for `spec`. Equal strings give one object, which is compiled once.

    >>> resolve_criterion("gini").concave
    True
    """
    if isinstance(spec, str):
        return _resolve_named_criterion(spec.strip(), catalogue())
    if isinstance(spec, Criterion | Objective):
        return spec
    return cast(Criterion | Objective, _resolve_spec("criterion", spec))


def resolve_task_criterion(spec: CriterionSpec | None, task: Task) -> Criterion | Objective:
    """Return the criterion for `spec`, which must support `task`; None selects the default."""
    default_name = _DEFAULT_CRITERIA[task]
    criterion = resolve_criterion(qualify_builtin_name(default_name) if spec is None else spec)
    if criterion.task != task:
        raise TreecraftError(
            f"The criterion {criterion.name!r} is for {criterion.task}, but the task is {task}. "
            f"Use another criterion, such as {default_name!r}, or set task={criterion.task!r}."
        )
    return criterion


def resolve_rule(spec: RuleSpec) -> StoppingRule:
    """Return the stopping rule for `spec`.

    >>> resolve_rule("max_depth=3")
    max_depth(n=3)
    """
    return cast(StoppingRule, _resolve_spec("stopping rule", spec))


def resolve_pruner(spec: PrunerSpec) -> Pruner:
    """Return the pruner for `spec`.

    >>> with registered(pruners={"identity": lambda: lambda model: model}):
    ...     resolve_pruner("identity")("a model")
    'a model'
    """
    return cast(Pruner, _resolve_spec("pruner", spec))


@lru_cache(maxsize=_CRITERION_CACHE_SIZE)
def _resolve_named_criterion(spec: str, _catalogue: Catalogue) -> Criterion | Objective:
    """Return the criterion for `spec`, named after it. `_catalogue` is only a cache key."""
    criterion: Criterion | Objective = _resolve_spec("criterion", spec)
    return evolve(criterion, name=spec.removeprefix(qualify_builtin_name("")))


def _resolve_spec(kind: FactoryKind, spec: object) -> Any:
    factories = [factory for factory in catalogue().offers if factory.kind == kind]
    if isinstance(spec, str):
        factory_spec = parse_factory_spec(spec)
        factory = _find_factory(kind, factory_spec.name, factories)
        return _create_instance(factory, factory_spec, spec)
    for factory in factories:
        # A rule's factory is callable too, so it would pass as a rule that always returns true.
        if factory.factory is spec:
            return _create_instance(factory, FactorySpec(factory.name), factory.name)
    if _is_instance_of_kind(spec, kind):
        return spec
    expected = (
        "Criterion(impurity=...), Criterion(score=...), an Objective"
        if kind == "criterion"
        else "a function"
    )
    raise TreecraftError(f"{spec!r} is not a {kind}. Pass {expected} or a name.")


def _is_instance_of_kind(value: object, kind: FactoryKind) -> bool:
    return isinstance(value, Criterion | Objective) if kind == "criterion" else callable(value)


def _create_instance(factory: PluginFactory, factory_spec: FactorySpec, spec_text: str) -> Any:
    error_prefix = f"The {factory.kind} {spec_text!r} of {factory.package}"
    instance = call_factory(factory.factory, factory_spec, error_prefix)
    if not _is_instance_of_kind(instance, factory.kind):
        raise TreecraftError(
            f"{error_prefix} is invalid: its factory returned {instance!r}, not a {factory.kind}."
        )
    return instance


def _find_factory(kind: FactoryKind, name: str, factories: list[PluginFactory]) -> PluginFactory:
    """Return the factory called `name`, or raise TreecraftError if it is unknown or ambiguous."""
    matches = [
        factory for factory in factories if name in (factory.name, _format_qualified_name(factory))
    ]
    if not matches:
        raise _build_unknown_name_error(kind, name, factories)
    if any(match.factory != matches[0].factory for match in matches):
        packages = " and ".join(match.package for match in matches)
        choices = " or ".join(repr(_format_qualified_name(match)) for match in matches)
        raise TreecraftError(f"The {kind} {name!r} is defined by {packages}. Write {choices}.")
    for failure in catalogue().failures:
        _warn_once(failure)
    return matches[0]


def _format_qualified_name(factory: PluginFactory) -> str:
    return f"{factory.package}/{factory.name}"


def _build_unknown_name_error(
    kind: FactoryKind, name: str, factories: list[PluginFactory]
) -> TreecraftError:
    sentences = [f"There is no {kind} {name!r}."]
    if other_kinds := [factory.kind for factory in catalogue().offers if factory.name == name]:
        sentences.append(f"It is a {other_kinds[0]}.")
    sentences.append(format_suggestion(name, [factory.name for factory in factories]))
    # A plugin that failed to load may be the one that defines the name.
    return TreecraftError("\n".join([" ".join(sentences), *map(str, catalogue().failures)]))


@cache
def _warn_once(failure: PluginLoadFailure) -> None:
    warnings.warn(str(failure), TreecraftWarning, stacklevel=2)
