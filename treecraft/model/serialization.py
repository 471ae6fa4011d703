"""Saving a model as a JSON file, and loading it."""

import json
import os
import re
from typing import Any, BinaryIO, NoReturn

from treecraft.errors import TreecraftError
from treecraft.model.json_decoding import decode_document
from treecraft.model.json_encoding import encode_document
from treecraft.model.json_schema import FORMAT_NAME, FORMAT_VERSION, JsonObject
from treecraft.model.record import Model
from treecraft.runtime.atomic_write import FilePath, build_file_error, write_atomically
from treecraft.runtime.gc_pause import pause_gc

MAX_FILE_BYTES = 2**30
_READ_CHUNK_BYTES = 2**24
# Invalid JSON is reported as a damaged model if the format name is within this prefix.
_FORMAT_NAME_SEARCH_BYTES = 1000
# An unescaped quote before a letter can only open a string, so this never matches inside one.
_OBJECT_SEPARATOR = re.compile(r'\}, (?=\{"\w)')
_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)


def save(path: FilePath, model: Model) -> None:
    """Write `model` as JSON, atomically replacing any file at `path`.

    >>> import tempfile, treecraft
    >>> model = treecraft.grow({"wind": [3, 9], "sail": ["yes", "no"]}, "sail")
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     save(f"{directory}/sail.json", model)
    ...     load(f"{directory}/sail.json") == model
    True
    """
    if not isinstance(model, Model):
        raise TreecraftError(
            f"save(path, model) needs a Model as `model`, but got a {type(model).__name__}."
        )
    content = serialize_model(model)
    with write_atomically(path) as file:
        file.write(content)


def load(path: FilePath) -> Model:
    """Return the model that `save` wrote to `path`. The file is validated, and never executed.

    >>> load(os.devnull)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    treecraft.errors.TreecraftError: ... is not a treecraft model. ...
    """
    return deserialize_model(read_model_file(path), os.fspath(path))


def read_model_file(path: FilePath) -> bytes:
    """Return the content of a file or pipe, or raise TreecraftError above MAX_FILE_BYTES."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            _validate_size(os.fstat(file.fileno()).st_size, os.fspath(path))
            return read_model_stream(file, os.fspath(path))
    except OSError as error:
        raise build_file_error("read", path, error) from error


def read_model_stream(stream: BinaryIO, source_name: str) -> bytes:
    """Return the content of `stream`, or raise TreecraftError once it exceeds MAX_FILE_BYTES."""
    content = bytearray()
    while chunk := stream.read(_READ_CHUNK_BYTES):
        content += chunk
        _validate_size(len(content), source_name)
    return bytes(content)


@pause_gc()
def serialize_model(model: Model) -> bytes:
    """Return the file content for `model`, or raise TreecraftError if it would not load."""
    try:
        document = encode_document(model)
        decode_document(document)
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise TreecraftError(
            f"The model cannot be saved: {error}. Build an edited tree from the model's own values."
        ) from error
    fields = ",\n".join(f'  "{key}": {_format_field(value)}' for key, value in document.items())
    # UTF-8 cannot encode a lone surrogate, and Python's escape sequence for one is valid JSON.
    content = f"{{\n{fields}\n}}\n".encode(errors="backslashreplace")
    _validate_size(len(content), "The saved model")
    return content


@pause_gc()
def deserialize_model(content: bytes, source_name: str) -> Model:
    """Return the model in the file content `content`. Error messages name `source_name`."""
    document = _parse_json(content, source_name)
    if not isinstance(document, dict) or document.get("format") != FORMAT_NAME:
        raise _build_wrong_format_error(source_name)
    _validate_version(document.get("version"), source_name)
    try:
        return decode_document(document)
    except (TreecraftError, RecursionError) as error:
        raise _build_damaged_file_error(source_name, error) from None


def _format_field(value: Any) -> str:
    """Return `value` as JSON, with one line per feature or node so that files diff well."""
    text = _JSON_ENCODER.encode(value)
    if not text.startswith("[{"):
        return text
    return "[\n    " + _OBJECT_SEPARATOR.sub("},\n    ", text[1:-1]) + "\n  ]"


def _parse_json(content: bytes, source_name: str) -> Any:
    # msgspec's parser accepts duplicate keys, and rejects the lone surrogates that `save` writes.
    try:
        return json.loads(content, parse_constant=_reject_constant, object_pairs_hook=_build_object)
    except (ValueError, RecursionError) as error:
        if f'"{FORMAT_NAME}"'.encode() in content[:_FORMAT_NAME_SEARCH_BYTES]:
            raise _build_damaged_file_error(source_name, error) from None
        raise _build_wrong_format_error(source_name) from None


def _build_object(pairs: list[tuple[str, Any]]) -> JsonObject:
    if len(json_object := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same field twice")
    return json_object


def _reject_constant(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _validate_size(byte_count: int, source_name: str) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise TreecraftError(
            f"{source_name} is over the limit of {MAX_FILE_BYTES:,} bytes for a model. "
            "Prune the tree, or grow it with a stopping rule."
        )


def _validate_version(version: object, source_name: str) -> None:
    if type(version) is not int or version < 1:
        raise _build_damaged_file_error(source_name, "its version should be a positive integer")
    if version > FORMAT_VERSION:
        raise TreecraftError(
            f"{source_name} is in version {version} of the model format, and this release reads "
            f"up to version {FORMAT_VERSION}. Upgrade treecraft."
        )


def _build_damaged_file_error(source_name: str, reason: object) -> TreecraftError:
    return TreecraftError(
        f"{source_name} is damaged: {reason}. Restore it, or save the model again."
    )


def _build_wrong_format_error(source_name: str) -> TreecraftError:
    return TreecraftError(
        f"{source_name} is not a treecraft model. Create one with save or `treecraft fit -o`."
    )
