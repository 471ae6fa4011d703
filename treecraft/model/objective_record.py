"""What a model records of the `Objective` that grew it.

Pickles refer to the class by module and name, so neither can change.
"""

from typing import Any

from attrs import field, frozen


@frozen
class ObjectiveRecord:
    """The name of an objective, the columns that it reads, and the names of its outputs.

    `output_names` is empty for a single output without a name. `definition` is the `Objective`
    itself, which is neither saved nor pickled, so that a model loads without its plugin.
    """

    name: str
    target_columns: tuple[str, ...]
    side_columns: tuple[str, ...] = ()
    output_names: tuple[str, ...] = ()
    definition: Any = field(default=None, eq=False, repr=False)

    @property
    def output_count(self) -> int:
        """The number of values in an estimate."""
        return max(1, len(self.output_names))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.target_columns, self.side_columns, self.output_names)
