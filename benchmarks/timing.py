"""The definition of a benchmark job, and the measurement of its run times."""

import gc
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import NamedTuple

MIN_SAMPLE_COUNT = 3  # The first sample includes warm-up.
MAX_SAMPLE_COUNT = 9
MIN_SAMPLE_SECONDS = 0.02  # Faster functions are called repeatedly, to exceed the timer resolution.

Function = Callable[[], object]


class Job(NamedTuple):
    """An operation as treecraft performs it, and as each of the named `baselines` does.

    A speedup is a baseline's time divided by treecraft's. `target_speedup` is either one number,
    which applies to the fastest baseline, or a number for each baseline name.
    """

    label: str
    run: Function
    baselines: dict[str, Function]
    target_speedup: float | dict[str, float]


class Sample(NamedTuple):
    seconds_per_call: float
    total_seconds: float


def measure_job(job: Job, budget_seconds: float) -> tuple[float, dict[str, float]]:
    """Return the minimum seconds per call of `job.run`, and of each baseline by name."""
    job.run()  # This excludes compilation from the samples.
    seconds_by_name = measure_minimum_times({"treecraft": job.run, **job.baselines}, budget_seconds)
    return seconds_by_name.pop("treecraft"), seconds_by_name


def measure_minimum_times(
    functions: Mapping[str, Function], budget_seconds: float
) -> dict[str, float]:
    """Return each function's minimum seconds per call.

    The samples are interleaved, so that a change in system load affects all the functions.
    """
    samples = {name: [] for name in functions}
    while pending_names := [
        name for name in functions if needs_another_sample(samples[name], budget_seconds)
    ]:
        for name in pending_names:
            gc.collect()
            samples[name].append(measure_sample(functions[name]))
    return {name: min(sample.seconds_per_call for sample in samples[name]) for name in functions}


def needs_another_sample(samples: list[Sample], budget_seconds: float) -> bool:
    """Return whether to sample again. A function so slow that warm-up is negligible runs once."""
    elapsed_seconds = sum(sample.total_seconds for sample in samples)
    if len(samples) < MIN_SAMPLE_COUNT:
        return elapsed_seconds < MIN_SAMPLE_COUNT * budget_seconds
    return elapsed_seconds < budget_seconds and len(samples) < MAX_SAMPLE_COUNT


def measure_sample(function: Function) -> Sample:
    """Call `function` repeatedly for at least MIN_SAMPLE_SECONDS."""
    start_time, call_count = perf_counter(), 0
    while not call_count or perf_counter() - start_time < MIN_SAMPLE_SECONDS:
        # The last result is deallocated after timing ends, as a baseline's reference cycles are.
        _result = function()
        call_count += 1
    total_seconds = perf_counter() - start_time
    return Sample(total_seconds / call_count, total_seconds)
