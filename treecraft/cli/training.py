"""The learner and the training data that the options of `grow`, `fit` and `evaluate` describe."""

from collections.abc import Callable
from typing import Any, TypeAlias

from toolz import dissoc

import treecraft
from treecraft.cli.console import print_message, show_progress
from treecraft.cli.learner_arguments import (
    resolve_named_arguments,
    resolve_target,
    translate_parameter_errors,
)
from treecraft.cli.option_records import (
    ColumnOptions,
    LearnerOptions,
    OutputOptions,
    ReadArguments,
    reject_options,
    select_specified_options,
)
from treecraft.cli.streams import parse_column_names, read_data_source
from treecraft.cli.summaries import format_dataset_summary
from treecraft.hooks.registry import resolve_criterion, resolve_pruner, resolve_rule
from treecraft.learn.training_set import build_criterion_dataset
from treecraft.model.record import Model
from treecraft.table.columns import Dataset

Learner: TypeAlias = Callable[[Any, Any], Model]  # Takes a Dataset, and a target that it ignores.


def prepare_training(
    learner_name: str,
    read_options: ReadArguments,
    column_options: ColumnOptions,
    learner_options: LearnerOptions,
    output_options: OutputOptions,
    *,
    reads_excluded_keys: bool = True,
) -> tuple[Learner, Dataset]:
    """Return a function that calls `grow` or `fit` and applies the pruners, and its data.

    It prints the data's summary, so that this can be checked during training.
    """
    # Plugins are resolved first, so that a misspelling is reported before a large file is read.
    arguments = _build_keyword_arguments(learner_name, learner_options)
    pruners = list(map(resolve_pruner, learner_options.prune))
    with show_progress("reading", output_options.quiet):
        source = read_data_source(read_options)
        dataset = build_criterion_dataset(
            source,
            resolve_target(column_options.target, source),
            arguments.get("criterion"),
            weights=column_options.weights,
            task=column_options.task,
            categorical=parse_column_names(column_options.categorical, source),
            drop=parse_column_names(column_options.drop, source),
            features=parse_column_names(column_options.features, source) or None,
            groups=column_options.groups,
            reads_excluded_keys=reads_excluded_keys,
        )
    if output_options.shows_summary:
        print_message(*format_dataset_summary(dataset), "")
    arguments |= resolve_named_arguments(learner_options, source, dataset.target)
    learn_model = treecraft.grow if learner_name == "grow" else treecraft.fit

    def learn_and_prune(training_set: Dataset, target: Any) -> Model:
        with translate_parameter_errors():
            model = learn_model(training_set, target, **arguments)
        for pruner in pruners:
            model = treecraft.prune(pruner, model)
        return model

    return learn_and_prune, dataset


def _build_keyword_arguments(learner_name: str, options: LearnerOptions) -> dict[str, Any]:
    """Return the learner's arguments that do not depend on the data."""
    if learner_name == "grow":
        reject_options(
            {"max_leaves": options.max_leaves, "class_weight": options.class_weight}, "grow"
        )
    arguments = select_specified_options(
        dissoc(options._asdict(), "prune", "class_weight", "cost", "monotonic")
    )
    if options.criterion is not None:
        arguments["criterion"] = resolve_criterion(options.criterion)
    if options.stop:
        arguments["stop"] = list(map(resolve_rule, options.stop))
    return arguments
