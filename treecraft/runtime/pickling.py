"""Unpickling records that have gained fields since they were pickled."""

from typing import Any, TypeVar

from attrs import fields

RecordType = TypeVar("RecordType", bound=type)


def unpickle_with_defaults(record_type: RecordType) -> RecordType:
    """Decorate an attrs class so that a field which a pickle lacks gets its default."""

    def restore_state(record: Any, state: dict[str, Any]) -> None:
        for field in fields(type(record)):
            object.__setattr__(record, field.name, state.get(field.name, field.default))

    setattr(record_type, "__setstate__", restore_state)  # noqa: B010
    return record_type
