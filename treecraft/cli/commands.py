"""The click declaration of each command. A function's docstring is its text in --help.

Each command imports its implementation when it runs, so --help loads neither NumPy nor attrs.
"""

from typing import Any

import click
from click import Argument, Choice, IntRange, Option

from treecraft.cli.export_formats import EXPORT_FORMATS
from treecraft.cli.option_records import (
    ColumnOptions,
    ExportOptions,
    LearnerOptions,
    OutputOptions,
    ReadArguments,
    build_record,
)
from treecraft.cli.options import (
    FIT_ONLY_OPTIONS,
    GROUPS_OPTION,
    JSON_OPTION,
    LEARNER_OPTIONS,
    POSITIVE_INTEGER,
    QUIET_OPTION,
    READ_PARAMETERS,
    SAVE_OPTION,
    TREE_FILE_PARAMETERS,
    build_column_options,
    build_output_option,
    expand_path,
)
from treecraft.cli.usage import RootCommand, SectionOption, reject_extra_arguments

_DEFAULT_EXTENSIONS = [export_format.extensions[0] for export_format in EXPORT_FORMATS.values()]


@click.group(
    cls=RootCommand,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    examples=[
        "treecraft fit penguins.csv --target species -o model.json",
        "treecraft predict model.json new.csv --probabilities",
        "treecraft export model.json -o tree.svg",
        "treecraft fit --help",
    ],
)
@click.version_option(package_name="treecraft-toolkit", message="treecraft %(version)s")
@click.pass_context
def root_command(context: click.Context) -> None:
    """Learn decision trees from tables, and show, apply and export them."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@root_command.command(
    "fit",
    options_metavar="-t COLUMN [OPTIONS]",
    params=[
        SAVE_OPTION,
        Option(["--no-score", "skip_scoring"], is_flag=True, help="Skip the held-out score."),
        JSON_OPTION,
        QUIET_OPTION,
        *build_column_options(requires_target=True),
        GROUPS_OPTION,
        *LEARNER_OPTIONS,
        *FIT_ONLY_OPTIONS,
        *READ_PARAMETERS,
    ],
    examples=[
        "treecraft fit penguins.csv --target species",
        "treecraft fit loans.csv -t default --drop id --class-weight balanced -o model.json",
        "treecraft fit loans.csv -t risk --monotonic income=-1 --cost bad:good=5",
        "treecraft fit policies.csv -t claims --criterion poisson=years",
    ],
)
def invoke_fit(skip_scoring: bool, **values: Any) -> None:
    """Learn a small, accurate tree, and score it."""
    from treecraft.cli.learn_commands import run_fit

    run_fit(*_build_learning_records(values), skip_scoring=skip_scoring)


@root_command.command(
    "grow",
    options_metavar="-t COLUMN [OPTIONS]",
    params=[
        SAVE_OPTION,
        JSON_OPTION,
        QUIET_OPTION,
        *build_column_options(requires_target=True),
        *LEARNER_OPTIONS,
        *READ_PARAMETERS,
    ],
    examples=[
        "treecraft grow restaurant.csv --target WillWait",
        "treecraft grow adult.csv -t income --criterion gain_ratio --stop max_depth=6 -o tree.json",
    ],
)
def invoke_grow(**values: Any) -> None:
    """Grow a tree greedily, without pruning by default."""
    from treecraft.cli.learn_commands import run_grow

    run_grow(*_build_learning_records(values))


@root_command.command(
    "predict",
    params=[
        Argument(
            ["model_path"], type=expand_path, metavar="MODEL", help="A file saved by fit or grow."
        ),
        build_output_option("A .csv, .tsv, .json or .jsonl file (default: print CSV)."),
        Option(["-p", "--probabilities"], is_flag=True, help="Add a probability column per class."),
        Option(
            ["--keep"], multiple=True, metavar="COLUMNS", help="Columns to copy, such as id,name."
        ),
        Option(["--keep-all"], is_flag=True, help="Copy every column."),
        JSON_OPTION,
        QUIET_OPTION,
        *READ_PARAMETERS,
    ],
    examples=[
        "treecraft predict model.json new.csv",
        "treecraft predict model.json new.csv --keep id,name --probabilities -o scored.csv",
    ],
)
def invoke_predict(
    model_path: str, probabilities: bool, keep: tuple[str, ...], keep_all: bool, **values: Any
) -> None:
    """Write a prediction for each row of a table."""
    from treecraft.cli.predict_command import run_predict

    run_predict(
        model_path,
        build_record(ReadArguments, values),
        build_record(OutputOptions, values),
        probabilities=probabilities,
        keep=keep,
        keep_all=keep_all,
    )


@root_command.command(
    "evaluate",
    params=[
        # In click, only a variadic argument can be omitted before a required one.
        Argument(
            ["model_paths"],
            nargs=-1,
            type=expand_path,
            metavar="[MODEL]",
            help="A saved model. Omit it to cross-validate.",
        ),
        Option(
            ["--learner", "learner_name"],
            type=Choice(["fit", "grow"]),
            help="The learner to cross-validate (default: fit).",
        ),
        Option(
            ["--folds", "fold_count"],
            type=IntRange(min=2),
            metavar="N",
            help="The number of folds (default: 5).",
        ),
        JSON_OPTION,
        QUIET_OPTION,
        *build_column_options(requires_target=False),
        GROUPS_OPTION,
        *LEARNER_OPTIONS,
        *FIT_ONLY_OPTIONS,
        *READ_PARAMETERS,
    ],
    examples=[
        "treecraft evaluate model.json held-out.csv",
        "treecraft evaluate penguins.csv --target species --folds 10",
        "treecraft evaluate penguins.csv -t species --learner grow --prune pessimistic",
    ],
)
def invoke_evaluate(
    model_paths: tuple[str, ...], learner_name: str | None, fold_count: int | None, **values: Any
) -> None:
    """Score a model, or cross-validate a learner."""
    positional_arguments = [*model_paths, values["path"]]
    reject_extra_arguments(positional_arguments[2:], click.get_current_context())
    from treecraft.cli.learn_commands import run_evaluate

    run_evaluate(
        *_build_learning_records(values),
        model_path=model_paths[0] if model_paths else None,
        learner_name=learner_name,
        fold_count=fold_count,
    )


@root_command.command(
    "show",
    params=[
        *TREE_FILE_PARAMETERS,
        Option(["--width"], type=POSITIVE_INTEGER, metavar="N", help="The width of a phylogram."),
        JSON_OPTION,
    ],
    examples=["treecraft show model.json --max-depth 2", "treecraft show primates.nwk"],
)
def invoke_show(**values: Any) -> None:
    """Print a model, or a Newick file as a phylogram."""
    from treecraft.cli.export_commands import run_show

    run_show(**values)


@root_command.command(
    "export",
    params=[
        build_output_option(f"The file to write: {', '.join(_DEFAULT_EXTENSIONS)}."),
        Option(
            ["-f", "--format", "format_name"],
            type=Choice(list(EXPORT_FORMATS)),
            metavar="FORMAT",
            help=f"One of {', '.join(EXPORT_FORMATS)}.",
        ),
        *TREE_FILE_PARAMETERS,
        Option(["--direction"], type=Choice(["down", "right"]), help="A diagram's direction."),
        Option(["--title"], metavar="TEXT", help="The title of an HTML page."),
        SectionOption(
            ["--dialect"],
            section="SQL",
            metavar="NAME",
            help="duckdb (the default), sqlite, postgres or spark.",
        ),
        SectionOption(
            ["--probability"],
            section="SQL",
            metavar="CLASS",
            help="Return this class's probability instead of the prediction.",
        ),
        SectionOption(
            ["--output-name"],
            section="SQL",
            metavar="NAME",
            help="Return only this output of a model that has several.",
        ),
        SectionOption(
            ["--no-average", "average"],
            section="SQL",
            flag_value=False,
            default=None,
            help="Return NULL where a missing value would take several branches.",
        ),
    ],
    examples=[
        "treecraft export model.json -o tree.svg",
        "treecraft export model.json --format rules",
        "treecraft export model.json --format sql --dialect postgres --probability yes",
    ],
)
def invoke_export(
    path: str, output_path: str | None, format_name: str | None, **values: Any
) -> None:
    """Write a tree as a diagram, SQL, Python or rules."""
    from treecraft.cli.export_commands import run_export

    run_export(path, output_path, format_name, build_record(ExportOptions, values))


@root_command.command("plugins", params=[JSON_OPTION], examples=["treecraft plugins"])
def invoke_plugins(as_json: bool) -> None:
    """List the criteria, stopping rules and pruners."""
    from treecraft.cli.plugins_command import run_plugins

    run_plugins(as_json=as_json)


def _build_learning_records(
    values: dict[str, Any],
) -> tuple[ReadArguments, ColumnOptions, LearnerOptions, OutputOptions]:
    return (
        build_record(ReadArguments, values),
        build_record(ColumnOptions, values),
        build_record(LearnerOptions, values),
        build_record(OutputOptions, values),
    )
