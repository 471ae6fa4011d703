"""Converting JSON values to the records of `json_schema`, with errors that give their location."""

import json
import re
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from msgspec import ValidationError, convert
from toolz import get_in

from treecraft.errors import TreecraftError
from treecraft.model.json_schema import Record

RecordT = TypeVar("RecordT", bound=Record)

_MAX_REASON_LENGTH = 200
# A msgspec message ends with a path, as in "Expected `float` >= 0.0 - at `$.counts[0]`".
_MESSAGE_WITH_PATH = re.compile(r"(.*) - at `\$\.((?:[a-z_.]|\[[0-9]{1,10}\])+)`", re.DOTALL)


@contextmanager
def locate_errors(field_name: str) -> Iterator[None]:
    """Prefix the message of a TreecraftError with the name of a top-level field."""
    try:
        yield
    except TreecraftError as error:
        raise TreecraftError(f"in `{field_name}`, {error}") from None


def convert_to_record(json_value: Any, record_type: type[RecordT]) -> RecordT:
    """Return `json_value` as a `record_type`, or raise TreecraftError if it does not fit."""
    try:
        return convert(json_value, record_type)
    except ValidationError as error:
        raise TreecraftError(_format_schema_error(error, json_value)) from None
    except UnicodeEncodeError:
        # msgspec gives no path for an invalid string that contains a lone surrogate. With "?" in
        # place of each surrogate, the string is still invalid and the error has a path.
        content = json.dumps(json_value, ensure_ascii=False).encode(errors="replace")
        return convert_to_record(json.loads(content), record_type)


def _format_schema_error(error: ValidationError, json_value: Any) -> str:
    """Return msgspec's message as a clause, with the invalid value, which msgspec omits."""
    match = _MESSAGE_WITH_PATH.fullmatch(str(error))
    reason = match[1] if match else str(error)
    # The reason can quote a field name from the file, of any length and with control characters.
    reason = reason[:_MAX_REASON_LENGTH].encode("unicode_escape").decode()
    reason = reason[0].lower() + reason[1:]
    if not match:
        return reason
    path = match[2]
    keys = [int(key) if key.isdigit() else key for key in re.findall(r"\w+", path)]
    return f"`{path}` is {reprlib.repr(get_in(keys, json_value))} ({reason})"
