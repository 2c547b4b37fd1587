"""The base of everything that a user configures, and readable messages for their mistakes."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from aleator.errors import InputError, suggestion

T = TypeVar("T")


def listed(value: Any) -> Any:
    """One value where a list is expected, as in `--config mirrors=data`."""
    return value if isinstance(value, list | tuple) else [value]


Listed = Annotated[tuple[T, ...], BeforeValidator(listed)]


class Record(BaseModel):
    """Immutable, and strict about misspelt keys."""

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
    def parse(cls, data: Any, place: str) -> Self:
        """Validate `data`, naming `place` and the key in the message for each fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            lines = []
            for fault in error.errors():
                path = ".".join(str(part) for part in fault["loc"])
                text = fault["msg"].removeprefix("Value error, ")
                if fault["type"] not in ("value_error", "missing"):
                    text += f", not {fault['input']!r}."
                lines.append(": ".join(filter(None, [place, path, text])))
            raise InputError("\n".join(lines)) from None
