"""Copying of definitions from this package's source, with the definitions that they depend on."""

import ast
import inspect
import sys
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple


class SourceBundle(NamedTuple):
    """Top-level statements, of which the `definitions` follow those that they depend on."""

    imports: list[str]
    definitions: list[str]


class _Definition(NamedTuple):
    source: str
    used_names: list[str]


class _Import(NamedTuple):
    module_name: str  # empty for `import name`


def bundle_source(module_name: str, names: Iterable[str]) -> SourceBundle:
    """Return the statements that define those `names` that the module has at its top level.

    An import from this package is replaced by the definition, so two modules that contribute to
    one bundle must not define the same name.

    >>> bundle_source("treecraft.parsing.categories", ["normalize_cell"]).imports
    ['import unicodedata']
    """
    visited: set[tuple[str, str]] = set()
    imported_names: dict[str, set[str]] = {}
    definitions = []

    def add_name(module_name: str, name: str) -> None:
        if (module_name, name) in visited:
            return
        visited.add((module_name, name))
        match _index_module(module_name).get(name):
            case _Import(origin) if origin.startswith("treecraft."):
                add_name(origin, name)
            case _Import(origin):
                imported_names.setdefault(origin, set()).add(name)
            case _Definition(source, used_names):
                for used_name in used_names:
                    add_name(module_name, used_name)
                definitions.append(source)

    for name in names:
        add_name(module_name, name)
    imports = [f"import {name}" for name in sorted(imported_names.pop("", ()))]
    for origin, members in sorted(imported_names.items()):
        imports.append(f"from {origin} import {', '.join(sorted(members))}")
    return SourceBundle(imports, definitions)


@cache
def _index_module(module_name: str) -> dict[str, _Definition | _Import]:
    """Return the statement that binds each top-level name of a module."""
    source = inspect.getsource(sys.modules[module_name])
    lines = source.split("\n")
    statements: dict[str, _Definition | _Import] = {}
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            origin = _Import(getattr(statement, "module", ""))
            statements |= {alias.name: origin for alias in statement.names}
        elif name := _get_defined_name(statement):
            start = min(
                node.lineno for node in [statement, *getattr(statement, "decorator_list", [])]
            )
            used_names = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
            statements[name] = _Definition(
                "\n".join(lines[start - 1 : statement.end_lineno]), used_names
            )
    return statements


def _get_defined_name(statement: ast.stmt) -> str | None:
    match statement:
        case (
            ast.FunctionDef(name=name)
            | ast.ClassDef(name=name)
            | ast.Assign(targets=[ast.Name(id=name)])
            | ast.AnnAssign(target=ast.Name(id=name))
        ):
            return name
    return None
