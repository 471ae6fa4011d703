"""Detection of a file's decimal mark and date order, for columns that are ambiguous alone."""

from collections.abc import Callable, Collection, Iterable
from typing import Literal, TypeAlias

from attrs import evolve, field, frozen

from treecraft.files.options import ReadOptions
from treecraft.files.raw_table import RawTable
from treecraft.parsing.missing_markers import remove_missing_cells
from treecraft.parsing.numbers import THOUSANDS_SEPARATORS, parse_number
from treecraft.parsing.temporal import parse_datetime
from treecraft.table.kinds import Reading

# The `read_table` option that specifies a convention: the decimal mark or the date order.
ConventionOption: TypeAlias = Literal["decimal", "dates"]


def _find_valid_decimal_marks(text: str) -> Collection[str]:
    number = parse_number(text)
    return number.values if number and not number.has_unknown_unit else ()


_CONVENTION_FINDERS: dict[ConventionOption, Callable[[str], Collection[str]]] = {
    "decimal": _find_valid_decimal_marks,
    "dates": parse_datetime,
}


@frozen(eq=False)
class FormatDetector:
    """Resolves conventions from `options`, then the other columns, then `saved_format`."""

    table: RawTable
    options: ReadOptions
    saved_format: Reading = field(factory=Reading)  # of the column on which a model was trained
    _detected_conventions: dict[ConventionOption, str | None] = field(factory=dict)

    def apply_saved_format(self, saved_format: Reading) -> "FormatDetector":
        """Return the detector for a column that had `saved_format` in the training data."""
        options = evolve(self.options, missing=self.options.missing | set(saved_format.missing))
        return evolve(self, options=options, saved_format=saved_format)

    def get_required_decimal_mark(self, column_index: int) -> str | None:
        """Return the decimal mark that applies to a column whatever its strings are, if any."""
        # Otherwise the number 1.234 in a workbook could be read as 1234.
        has_fractions = column_index in self.table.fractional_column_indices
        return self.options.decimal or ("." if has_fractions else None)

    def resolve_decimal_mark(self, ambiguous_text: str) -> str | None:
        """Return the decimal mark for numbers that are valid with either, or None if unknown.

        `ambiguous_text` is those numbers joined, or only the marks that occur in them.
        """
        used_mark = "," if "," in ambiguous_text else "."
        if detected_mark := self.detect_convention("decimal"):
            return detected_mark
        if used_mark == self.saved_format.thousands:
            return THOUSANDS_SEPARATORS[used_mark]
        is_default = used_mark == "." and self.table.defaults_to_decimal_point
        return used_mark if used_mark == self.saved_format.decimal or is_default else None

    def resolve_date_order(self) -> str | None:
        """Return the order for dates that are valid with either, or None if it is unknown."""
        return self.detect_convention("dates") or self.saved_format.dates or None

    def detect_convention(self, option_name: ConventionOption) -> str | None:
        """Return the option's value, or else the convention on which the sampled columns agree."""
        if specified_convention := getattr(self.options, option_name):
            return str(specified_convention)
        if option_name not in self._detected_conventions:
            samples = map(self.table.get_sample_cells, range(len(self.table.columns)))
            conventions = {self._detect_in_column(option_name, cells) for cells in samples} - {None}
            is_unanimous = len(conventions) == 1
            self._detected_conventions[option_name] = conventions.pop() if is_unanimous else None
        return self._detected_conventions[option_name]

    def build_number_format(self, decimal_mark: str, number_text: str, unit: str) -> Reading:
        """Return the format to save for a column, with only the marks that `number_text` uses."""
        decimal, thousands = (
            mark if self.options.decimal or mark in number_text else ""
            for mark in (decimal_mark, THOUSANDS_SEPARATORS[decimal_mark])
        )
        return Reading(decimal=decimal, thousands=thousands, unit=unit)

    def _detect_in_column(self, option_name: ConventionOption, cells: Iterable[str]) -> str | None:
        """Return the convention with which all `cells` are valid, if there is exactly one."""
        find_conventions = _CONVENTION_FINDERS[option_name]
        candidates: set[str] | None = None
        for text in remove_missing_cells(cells, self.options.missing):
            valid_conventions = set(find_conventions(text))
            candidates = valid_conventions if candidates is None else candidates & valid_conventions
            if not candidates:
                return None
        return candidates.pop() if candidates and len(candidates) == 1 else None
