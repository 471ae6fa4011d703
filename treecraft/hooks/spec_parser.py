"""Parsing a string such as "chi_square=0.01,corrected=true", and calling a factory with it."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from inspect import Parameter, Signature, signature
from typing import Any

from attrs import frozen

from treecraft.errors import TreecraftError, format_suggestion

NAME_PATTERN = r"\w[\w.-]*"
# The groups are the name with any package, options after a separator, and options in parentheses.
_SPEC_PATTERN = re.compile(rf"((?:{NAME_PATTERN}/)?{NAME_PATTERN})\s*(?:[=:,](.+)|\((.*)\))?")
# The groups are the keyword, if any, and the value.
_OPTION_PATTERN = re.compile(r"(?:(\w+)\s*=)?\s*([^=]+)")
_CONSTANTS = {"true": True, "false": False, "none": None}


@frozen
class FactorySpec:
    """A factory's name, with its positional (`values`) and keyword (`named`) arguments."""

    name: str
    values: tuple[object, ...] = ()
    named: Mapping[str, object] = {}


def parse_factory_spec(spec_text: str) -> FactorySpec:
    """Return the name and options in `spec_text`, which is never evaluated as code.

    >>> parse_factory_spec("chi_square=0.01,corrected=true")
    FactorySpec(name='chi_square', values=(0.01,), named={'corrected': True})
    """
    name, after_separator, in_parentheses = _match_groups(_SPEC_PATTERN, spec_text, spec_text)
    options_text = after_separator or in_parentheses.strip()
    positional_arguments: list[object] = []
    keyword_arguments: dict[str, object] = {}
    for option in options_text.split(",") if options_text else []:
        keyword, value_text = _match_groups(_OPTION_PATTERN, option, spec_text)
        if keyword in keyword_arguments:
            raise TreecraftError(f"{spec_text!r} sets the option {keyword!r} twice. Remove one.")
        if keyword:
            keyword_arguments[keyword] = _parse_option_value(value_text)
        else:
            positional_arguments.append(_parse_option_value(value_text))
    return FactorySpec(name, tuple(positional_arguments), keyword_arguments)


def _match_groups(pattern: re.Pattern[str], substring: str, spec_text: str) -> tuple[str, ...]:
    if match := pattern.fullmatch(substring.strip()):
        return match.groups(default="")
    raise TreecraftError(
        f"Cannot parse {spec_text!r}. Write a name and then any options, "
        "as in 'gini', 'max_depth=3' or 'chi_square=0.01,corrected=true'."
    )


def _parse_option_value(text: str) -> object:
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    return _CONSTANTS.get(text.lower(), text.strip("'\""))


def get_option_signature(factory: Callable[..., object]) -> Signature:
    """Return the signature of `factory` without its annotations.

    >>> print(get_option_signature(lambda q=2.0: None))
    (q=2.0)
    """
    parameters = signature(factory).parameters.values()
    return Signature([parameter.replace(annotation=Parameter.empty) for parameter in parameters])


def call_factory(factory: Callable[..., Any], spec: FactorySpec, error_prefix: str) -> Any:
    """Call `factory` with the options in `spec`. Error messages start with `error_prefix`."""
    option_signature = get_option_signature(factory)
    try:
        option_signature.bind(*spec.values, **spec.named)
    except TypeError as error:
        problem = _format_binding_error(option_signature, spec, error)
        raise TreecraftError(f"{error_prefix} {problem}") from None
    try:
        return factory(*spec.values, **spec.named)
    except TreecraftError:
        raise
    except Exception as error:
        raise TreecraftError(
            f"{error_prefix} could not be created. "
            f"Its factory raised {type(error).__name__}: {error}"
        ) from error


def _format_binding_error(option_signature: Signature, spec: FactorySpec, error: TypeError) -> str:
    option_names = list(option_signature.parameters)
    if not option_names:
        return "takes no options."
    for keyword in spec.named:
        if keyword not in option_names:
            return f"has no option {keyword!r}. {format_suggestion(keyword, option_names)}"
    example = f"{spec.name}={option_names[0].upper()}"
    return f"does not match the options {option_signature}: {error}. Write it as in {example!r}."
