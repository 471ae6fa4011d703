"""Subclasses of click's classes that add help sections and usage errors."""

from collections.abc import Sequence
from typing import Any

import click

from treecraft.cli.console import print_diagnostic, print_message
from treecraft.errors import format_suggestion

_DEFAULT_SECTION = "Options"


class SectionOption(click.Option):
    """An option that --help lists under the heading `section`."""

    def __init__(self, declarations: Sequence[str], *, section: str, **settings: Any) -> None:
        super().__init__(declarations, **settings)
        self.section = section


class CommandWithExamples(click.Command):
    """A command whose help ends with the command lines in `examples`."""

    def __init__(self, *args: Any, examples: Sequence[str], **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.examples = examples

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            for example in self.examples:  # Not wrapped, so that each can be copied.
                formatter.write(f"  {example}\n")


class Subcommand(CommandWithExamples):
    """A command that lists its options by section and has stricter parsing than click's."""

    allow_extra_args = True  # `parse_args` rejects them with a more specific message.

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {_DEFAULT_SECTION: []}
        for option in _list_options(ctx):
            if help_row := option.get_help_record(ctx):
                heading = getattr(option, "section", _DEFAULT_SECTION)
                sections.setdefault(heading, []).append(help_row)
        for heading, help_rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(help_rows)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        reject_extra_arguments(super().parse_args(ctx, _join_option_values(ctx, args)), ctx)
        return []


class RootCommand(CommandWithExamples, click.Group):
    """A group that lists its subcommands in order of definition."""

    command_class = Subcommand

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def reject_extra_arguments(extra_arguments: Sequence[str], context: click.Context) -> None:
    """Raise UsageError unless `extra_arguments` is empty."""
    if extra_arguments:
        context.fail(
            f"Unexpected extra argument {extra_arguments[0]!r}. Quote a name that contains spaces."
        )


def print_usage_error(error: click.UsageError) -> None:
    """Print `error` and the usage line of the command that raised it."""
    print_diagnostic("error", _format_usage_error(error))
    if context := error.ctx:
        usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
        print_message(f"Usage: {usage}", f"Run '{context.command_path} --help' for details.")


def _format_usage_error(error: click.UsageError) -> str:
    """Return the message, with the closest valid name in place of click's several suggestions."""
    if isinstance(error, click.NoSuchOption) and error.ctx:
        long_flags = [flag for flag in _index_options_by_flag(error.ctx) if flag.startswith("--")]
        return f"{error.message} {format_suggestion(error.option_name, long_flags)}"
    if isinstance(error, click.NoSuchCommand) and error.ctx:
        command_names = getattr(error.ctx.command, "commands", ())
        return f"{error.message} {format_suggestion(error.command_name, command_names)}"
    return error.format_message()


def _list_options(context: click.Context) -> list[click.Option]:
    parameters = context.command.get_params(context)
    return [parameter for parameter in parameters if isinstance(parameter, click.Option)]


def _index_options_by_flag(context: click.Context) -> dict[str, click.Option]:
    options = _list_options(context)
    return {flag: option for option in options for flag in option.opts + option.secondary_opts}


def _join_option_values(context: click.Context, arguments: Sequence[str]) -> list[str]:
    """Return `arguments` with each option that takes a value rewritten as `--long-flag=value`.

    click alone would write to the file "=m.json" for `-o=m.json`, and to the file "--quiet" for
    `-o --quiet`. Here the first means "m.json", and the second raises UsageError.
    """
    options = _index_options_by_flag(context)
    result, remaining_arguments = [], iter(arguments)
    for argument in remaining_arguments:
        flag, equals_sign, value = argument.partition("=")
        if argument == "--":
            result += [argument, *remaining_arguments]
        elif flag not in options or options[flag].is_flag:
            result.append(argument)
        else:
            if not equals_sign:
                value = next(remaining_arguments, "--")
                if value == "--" or value.partition("=")[0] in options:
                    context.fail(f"Option {flag!r} requires a value.")
            result.append(f"{max(options[flag].opts, key=len)}={value}")
    return result
