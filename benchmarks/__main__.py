"""Time treecraft and its baselines in one process, and print the speedups as Markdown tables."""

import argparse
import re
import warnings
from collections.abc import Iterator
from importlib import import_module

from benchmarks.timing import Job, measure_job

# Each suite is a module of this package with a function `generate_jobs`.
SUITE_TITLES = {
    "growth": "Growth",
    "fitting": "Fitting",
    "shapes": "Shapes",
    "plugins": "Plugins",
    "objectives": "Objectives",
    "prediction": "Prediction",
    "cli": "Command line",
    "export": "Export",
    "toolkit": "Toolkit",
    "scaling": "Scaling",
}
TABLE_HEADER = (
    "| job | treecraft | baseline | baseline time | speedup | target |\n|---|--:|---|--:|--:|---|"
)


def format_duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def format_rows(job: Job, seconds: float, baseline_seconds: dict[str, float]) -> Iterator[str]:
    """Yield a Markdown table row for each baseline that `job` has a target speedup for."""
    target_speedups = job.target_speedup
    if not isinstance(target_speedups, dict):
        fastest_baseline = min(baseline_seconds, key=baseline_seconds.get)
        target_speedups = {fastest_baseline: job.target_speedup}
    for baseline, target_speedup in target_speedups.items():
        speedup = baseline_seconds[baseline] / seconds
        cells = (
            job.label,
            format_duration(seconds),
            baseline,
            format_duration(baseline_seconds[baseline]),
            f"{speedup:.2f}×",
            f"{target_speedup:.2g}×" + ("" if speedup >= target_speedup else ", **missed**"),
        )
        yield f"| {' | '.join(cells)} |"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    suite_names = ", ".join(SUITE_TITLES)
    parser.add_argument(
        "suites", nargs="*", default=list(SUITE_TITLES), help=f"any of {suite_names} (default: all)"
    )
    parser.add_argument("--jobs", default="", help="a regular expression that selects job labels")
    parser.add_argument(
        "--budget", type=float, default=1.0, help="seconds of repeated samples for each function"
    )
    arguments = parser.parse_args()
    for suite in arguments.suites:
        if suite not in SUITE_TITLES:
            parser.error(f"there is no suite {suite!r}; choose from {suite_names}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    warnings.simplefilter("ignore")
    for suite in arguments.suites:
        print(f"\n### {SUITE_TITLES[suite]}\n\n{TABLE_HEADER}")
        for job in import_module(f"benchmarks.{suite}").generate_jobs():
            if re.search(arguments.jobs, job.label):
                seconds, baseline_seconds = measure_job(job, arguments.budget)
                print(*format_rows(job, seconds, baseline_seconds), sep="\n", flush=True)


if __name__ == "__main__":
    main()
