"""The base of everything that a user configures, and readable messages for their mistakes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from aleator.core.errors import InputError, suggestion

T = TypeVar("T")


def listed(value: object) -> Sequence[object]:
    """One value where a list is expected, as in `--config mirrors=data`."""
    return value if isinstance(value, list | tuple) else [value]


Listed = Annotated[tuple[T, ...], BeforeValidator(listed)]


def one_of(names: Sequence[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f'there is no "{name}". {suggestion(name, names)}')
        return name

    return AfterValidator(check)


@dataclass(frozen=True)
class Added:
    """A mark on a field that a release lacked. `before` behaves as that release did.

    It is given as JSON would hold it, and never changes, whatever the default becomes.
    """

    before: Any


class Record(BaseModel):
    """The base of validated settings: immutable, and strict about misspelt keys."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, allow_inf_nan=False, validate_default=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields and cls.model_config.get("extra") != "allow":
                valid = cls.model_fields
                hint = suggestion(str(key), valid) if valid else "There are no keys to set here."
                raise ValueError(f'unknown key "{key}". {hint}')
        return data

    @classmethod
    def added(cls) -> dict[str, Any]:
        """What a file means by lacking each of the fields that are marked `Added`."""
        marks = (
            (name, mark) for name, field in cls.model_fields.items() for mark in field.metadata
        )
        return {name: mark.before for name, mark in marks if isinstance(mark, Added)}

    @classmethod
    def essentials(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values without added fields that are at their `before`, so alike in every release."""
        added = cls.added()
        return {k: v for k, v in values.items() if k not in added or added[k] != v}

    @classmethod
    def parse(cls, data: Any, place: str, places: Mapping[str, str] = {}) -> Self:
        """Validate `data`, naming `place` and the key in the message for each fault.

        `places` has the place of each key that came from somewhere else.
        """
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            lines = []
            for fault in error.errors():
                path = ".".join(str(part) for part in fault["loc"])
                text = fault["msg"].removeprefix("Value error, ")
                if fault["type"] not in ("value_error", "missing"):
                    text += f", not {fault['input']!r}."
                where = places.get(path.partition(".")[0], place)
                lines.append(": ".join(filter(None, [where, path, text])))
            raise InputError("\n".join(lines)) from None
