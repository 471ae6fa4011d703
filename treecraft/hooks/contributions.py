"""The types that plugins provide: criteria, objectives, stopping rules and pruners.

A pickled estimator refers to `Criterion` or `Objective` by module and name through its `criterion`
parameter, so neither these nor the classes' fields can change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

from attrs import field, frozen

from treecraft.errors import TreecraftError, format_suggestion

if TYPE_CHECKING:  # Looking up a plugin must not import NumPy.
    import numpy as np
    from numpy.typing import NDArray

    from treecraft.model.record import Model
    from treecraft.table.kinds import Task

_TASKS = ("classification", "regression")

ProposalTask: TypeAlias = Literal["classification", "regression", "objective"]


@frozen(kw_only=True)
class Criterion:
    """A split criterion, defined by an impurity function, a score function or both.

    `impurity` takes a 1-D array of class proportions or, if `task` is "regression", the weight,
    sum and sum of squares of the centered target. `score` takes a 2-D array of weights, indexed by
    branch and class. With both, `impurity` selects each column's split and `score` ranks those.

    >>> Criterion(impurity=lambda proportions: 1.0 - proportions.max(), concave=True).task
    'classification'
    """

    impurity: Callable[..., Any] | None = None
    score: Callable[..., Any] | None = None
    concave: bool = False
    task: Task = "classification"
    name: str = field(eq=False)

    @name.default
    def _get_function_name(self) -> str:
        function = self.score or self.impurity
        function = getattr(function, "func", function)  # Unwrap a functools.partial.
        return getattr(function, "__name__", type(function).__name__)

    def __attrs_post_init__(self) -> None:
        if message := next(self._generate_validation_errors(), None):
            raise TreecraftError(message)

    def _generate_validation_errors(self) -> Iterator[str]:
        if self.impurity is None and self.score is None:
            yield "A Criterion needs an impurity, a score or both."
        for field_name, function in (("impurity", self.impurity), ("score", self.score)):
            if function is not None and not callable(function):
                yield f"A Criterion's {field_name} must be a function, not {function!r}."
        if self.task not in _TASKS:
            yield f"There is no task {self.task!r}. {format_suggestion(self.task, _TASKS)}"
        if self.task == "regression" and self.score is not None:
            yield (
                "A regression Criterion has no score. "
                "Pass an impurity(weight, target_sum, sum_of_squares) instead."
            )
        if self.concave not in (True, False):
            yield f"A Criterion's concave must be True or False, not {self.concave!r}."
        if self.concave and self.impurity is None:
            yield "concave=True declares a property of the impurity, but this Criterion has none."


def _convert_to_names(names: Any) -> tuple[str, ...]:
    is_collection = isinstance(names, Iterable) and not isinstance(names, str)
    return tuple(map(str, names if is_collection else [names]))


@frozen
class Objective:
    """A criterion with its own statistics, which also defines what a node predicts.

    `compute_statistics(target, *side_arrays)` returns a (row_count, statistic_count) array, whose
    weighted sums over a set of rows are all that the other two functions get. `compute_estimate`
    returns a float or a 1-D array, which is not finite if those rows must not form a branch.
    `compute_loss(sums, estimate)` is the total loss of predicting `estimate` for the rows.

    >>> Objective(
    ...     compute_statistics=lambda target: [[1.0, value] for value in target],
    ...     compute_estimate=lambda sums: sums[1] / sums[0],
    ...     compute_loss=lambda sums, mean: sums[0] * mean * mean - 2 * sums[1] * mean,
    ...     name="mean",
    ... ).side_columns
    ()
    """

    task: ClassVar[Task] = "regression"

    compute_statistics: Callable[..., Any]
    compute_estimate: Callable[[Any], Any]
    compute_loss: Callable[[Any, Any], Any]
    side_columns: tuple[str, ...] = field(default=(), converter=_convert_to_names)
    concave: bool = False
    output_names: tuple[str, ...] = field(default=(), converter=_convert_to_names, kw_only=True)
    name: str = field(eq=False, kw_only=True)

    @name.default
    def _get_factory_name(self) -> str:
        """Return the name of the function in which `compute_loss` is defined, or else its own."""
        scopes = getattr(self.compute_loss, "__qualname__", "<lambda>").split(".<locals>.")
        return str(scopes[-2:][0]).replace("<lambda>", "objective")

    def __attrs_post_init__(self) -> None:
        for field_name in ("compute_statistics", "compute_estimate", "compute_loss"):
            if not callable(function := getattr(self, field_name)):
                raise TreecraftError(
                    f"An Objective's {field_name} must be a function, not {function!r}."
                )
        if self.concave not in (True, False):
            raise TreecraftError(
                f"An Objective's concave must be True or False, not {self.concave!r}."
            )
        if len(set(self.output_names)) < len(self.output_names):
            raise TreecraftError(
                f"An Objective's output_names must be distinct, not {self.output_names!r}."
            )


@frozen(eq=False)
class SplitInfo:
    """The best split of a node. Its score and candidate count are computed only on request."""

    column: str
    branch_statistics: NDArray[np.float64]
    compute_score: Callable[[], float]
    count_candidates: Callable[[], int]


@frozen(eq=False)
class Proposal:
    """The argument of a stopping rule: a node that is about to be split.

    `totals` holds the class weights or, for regression, the weight, sum and sum of squares of the
    centered target. If `task` is "objective", it holds the weight and then the objective's sums.
    The split search runs only if a rule reads `column`, `table`, `score` or `candidates`.
    """

    depth: int
    weight: float
    totals: tuple[float, ...]
    task: ProposalTask
    _find_split: Callable[[], SplitInfo] = field(repr=False, alias="find")

    @property
    def column(self) -> str:
        """The name of the column to split on."""
        return self._find_split().column

    @property
    def table(self) -> NDArray[np.float64]:
        """A row like `totals` for each branch, without rows that are divided among them."""
        return self._find_split().branch_statistics.copy()

    @property
    def score(self) -> float:
        """The criterion's score, times the fraction of the node's rows that are in `table`."""
        return self._find_split().compute_score()

    @property
    def candidates(self) -> int:
        """The number of candidate splits, over all columns, from which this one was selected."""
        return self._find_split().count_candidates()


StoppingRule: TypeAlias = Callable[[Proposal], bool]
Pruner: TypeAlias = Callable[["Model"], "Model"]


class NoSplitFound(BaseException):
    """Raised when a rule reads the split of a node that has none.

    It derives from BaseException so that an `except Exception` in the rule does not catch it.
    """


def evaluate_stopping_rule(rule: StoppingRule, proposal: Proposal) -> bool:
    """Return whether `rule` makes the node a leaf. Its exceptions become TreecraftError."""
    try:
        return bool(rule(proposal))
    except NoSplitFound:
        return True
    except TreecraftError:
        raise
    except Exception as error:
        rule_name = getattr(rule, "__name__", repr(rule))
        raise TreecraftError(
            f"The stopping rule {rule_name!r} raised {error!r} on {proposal}."
        ) from error
