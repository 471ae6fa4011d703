"""The commands `grow`, `fit` and `evaluate`."""

import shlex
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from toolz import dissoc

import treecraft
from treecraft.cli.console import print_message, show_progress
from treecraft.cli.export_commands import print_model
from treecraft.cli.learner_arguments import resolve_target, translate_parameter_errors
from treecraft.cli.option_records import (
    ColumnOptions,
    LearnerOptions,
    OutputOptions,
    ReadArguments,
    reject_options,
)
from treecraft.cli.streams import (
    is_stdout,
    read_data_source,
    read_model,
    validate_paths,
    write_bytes,
    write_json,
    write_lines,
)
from treecraft.cli.summaries import (
    format_held_out_score,
    format_importances,
    format_model_summary,
    summarize_dataset,
    summarize_model,
    summarize_scores,
)
from treecraft.cli.training import prepare_training
from treecraft.errors import TreecraftError
from treecraft.hooks.spec_parser import parse_factory_spec
from treecraft.learn.identifiers import find_identifiers
from treecraft.model.json_encoding import encode_document
from treecraft.model.json_schema import JsonObject
from treecraft.model.record import Model
from treecraft.model.serialization import serialize_model
from treecraft.table.columns import Dataset
from treecraft.tree import escape_unprintable

if TYPE_CHECKING:
    from treecraft.learn.metrics import Scores

_DEFAULT_FOLD_COUNT = 5
_MAX_PREVIEW_LINES = 40


def run_grow(
    read_options: ReadArguments,
    column_options: ColumnOptions,
    learner_options: LearnerOptions,
    output_options: OutputOptions,
) -> None:
    """Grow a tree, and print or save it."""
    output_path = output_options.output_path
    validate_paths(output_path, read_options.path, *_list_pruner_arguments(learner_options.prune))
    learner, dataset = prepare_training(
        "grow",
        read_options,
        column_options,
        learner_options,
        output_options,
        reads_excluded_keys=False,
    )
    with show_progress("learning", output_options.quiet):
        model = learner(dataset, None)
    _save_and_print_model(model, output_options)
    if output_options.as_json:
        _write_json_report(model, dataset, output_path)
    elif not output_options.quiet:
        print_message("", format_model_summary(model, output_path))


def run_fit(
    read_options: ReadArguments,
    column_options: ColumnOptions,
    learner_options: LearnerOptions,
    output_options: OutputOptions,
    *,
    skip_scoring: bool,
) -> None:
    """Fit a tree, print or save it, and score the same learner on held-out rows."""
    output_path = output_options.output_path
    validate_paths(output_path, read_options.path, *_list_pruner_arguments(learner_options.prune))
    learner, dataset = prepare_training(
        "fit", read_options, column_options, learner_options, output_options
    )
    dataset = find_identifiers(dataset)
    if output_options.shows_summary:
        _print_identifier_columns(dataset)
    with show_progress("learning", output_options.quiet):
        model = learner(dataset, None)
    _save_and_print_model(model, output_options)
    scores = None
    if not skip_scoring and dataset.table.row_count > 1:
        with show_progress("scoring", output_options.quiet):
            scores = treecraft.evaluate(learner, dataset, quick=True)
    _report_fit(model, dataset, scores, output_options)


def run_evaluate(
    read_options: ReadArguments,
    column_options: ColumnOptions,
    learner_options: LearnerOptions,
    output_options: OutputOptions,
    *,
    model_path: str | None,
    learner_name: str | None,
    fold_count: int | None,
) -> None:
    """Score the model at `model_path` or, if that is None, cross-validate a learner."""
    if model_path is not None:
        validate_paths(None, model_path, read_options.path)
        reject_options(dissoc(learner_options._asdict(), "criterion"), "a saved model")
        reject_options({"learner": learner_name, "folds": fold_count}, "a saved model")
        reject_options(dissoc(column_options._asdict(), "target", "weights"), "a saved model")
        model = read_model(model_path)
        if not model.objective:
            reject_options({"criterion": learner_options.criterion}, "a model without an objective")
        with show_progress("scoring", output_options.quiet), translate_parameter_errors():
            source = read_data_source(read_options)
            scores = treecraft.evaluate(
                model,
                source,
                resolve_target(column_options.target, source),
                weights=column_options.weights,
                criterion=learner_options.criterion,
            )
        target, heading = model.target, f"{model_path} on {read_options.path}:"
    elif not column_options.target:
        raise TreecraftError("Pass a MODEL before DATA to score it, or --target to cross-validate.")
    else:
        learner_name, fold_count = learner_name or "fit", fold_count or _DEFAULT_FOLD_COUNT
        learner, dataset = prepare_training(
            learner_name, read_options, column_options, learner_options, output_options
        )
        with show_progress("scoring", output_options.quiet):
            scores = treecraft.evaluate(learner, dataset, folds=fold_count)
        target = dataset.target.feature
        heading = f"{learner_name}, by {fold_count}-fold cross-validation:"
    if output_options.as_json:
        write_json(summarize_scores(scores, target))
    else:
        write_lines([escape_unprintable(heading), "", str(scores)])


def _list_pruner_arguments(pruner_specs: Iterable[str]) -> list[str]:
    """Return the arguments in `pruner_specs`, any of which may be the path of an input file."""
    return [
        str(argument)
        for spec in map(parse_factory_spec, pruner_specs)
        for argument in (*spec.values, *spec.named.values())
    ]


def _print_identifier_columns(dataset: Dataset) -> None:
    if dataset.identifiers:
        print_message(f"Excluded identifier columns: {', '.join(dataset.identifiers)}", "")


def _save_and_print_model(model: Model, options: OutputOptions) -> None:
    """Save `model` before printing it, so that a broken pipe cannot lose it."""
    if options.output_path is not None:
        write_bytes([serialize_model(model)], options.output_path)
    if options.as_json or _saves_to_stdout(options.output_path):
        return
    if options.output_path is None:
        print_model(model)
        return
    preview_depth = _compute_preview_depth(model)
    print_model(model, max_depth=preview_depth)
    if preview_depth is not None and not options.quiet:
        show_command = f"treecraft show {shlex.quote(options.output_path)}"
        print_message(f"Shown to depth {preview_depth}. For the full tree, run: {show_command}")


def _compute_preview_depth(model: Model) -> int | None:
    """Return the greatest depth that fits in _MAX_PREVIEW_LINES, or None if all nodes fit."""
    line_count = 0
    for depth, node_count in sorted(Counter(model.node_table.depths).items()):
        line_count += node_count
        if line_count > _MAX_PREVIEW_LINES:
            return depth - 1
    return None


def _report_fit(
    model: Model, dataset: Dataset, scores: "Scores | None", options: OutputOptions
) -> None:
    """Print the size, feature importances and held-out `scores` of `model`."""
    importances = treecraft.importances(model)
    if options.as_json:
        score_summary = summarize_scores(scores, model.target) if scores else None
        _write_json_report(
            model, dataset, options.output_path, importances=importances, scores=score_summary
        )
        return
    lines = ["", format_model_summary(model, options.output_path), *format_importances(importances)]
    if scores:
        lines.append(format_held_out_score(scores))
    if _saves_to_stdout(options.output_path):
        print_message(*lines)
    else:
        write_lines(map(escape_unprintable, lines))


def _write_json_report(
    model: Model, dataset: Dataset, output_path: str | None, **extra_fields: JsonObject | None
) -> None:
    if _saves_to_stdout(output_path):
        return
    model_field = {"saved_as": output_path} if output_path else {"model": encode_document(model)}
    write_json(summarize_dataset(dataset) | summarize_model(model) | extra_fields | model_field)


def _saves_to_stdout(output_path: str | None) -> bool:
    """Return whether the model file goes to standard output, which must then carry nothing else."""
    return output_path is not None and is_stdout(output_path)
