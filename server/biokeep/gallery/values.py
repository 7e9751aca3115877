"""Types that requests and answers share."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from biokeep.errors import InvalidError

M = TypeVar("M", bound=BaseModel)

MIN_PASSPHRASE = 12
# What OSIA calls every gallery together.
ALL = "ALL"
_FAULTS_SHOWN = 10
_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
_PLAINER = {
    f"String should match pattern '{_NAME}'": (
        "must be up to 64 of A-Z, a-z, 0-9, dot, dash and underscore, and start with a letter or digit"
    )
}


class Model(BaseModel):
    """A misspelt field is an error: ignored, it could leave a safeguard off."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """Leaves out files."""
        return (field for field in super().__repr_args__() if not isinstance(field[1], bytes))


@dataclass(frozen=True)
class File:
    """An answer that is not JSON. `losses` lists what a conversion could not carry over."""

    content: bytes = field(repr=False)
    media_type: str
    name: str
    losses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Download:
    """A file that is made while it is sent, as the job with this id."""

    pieces: Iterator[bytes] = field(repr=False)
    media_type: str
    name: str
    job: int


def depth(value: object) -> int:
    """How deep a JSON value nests."""
    if isinstance(value, dict | list):
        return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0


def omitted() -> Any:
    """The default of a field that an answer leaves out when it is None."""
    return Field(default=None, exclude_if=lambda value: value is None)


def _plain_text(text: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise ValueError("must not hold control characters")
    return text


def _subject_name(text: str) -> str:
    name = unicodedata.normalize("NFC", _plain_text(text))
    if name in (".", "..") or len(name) > 256:
        raise ValueError("must be 1 to 256 characters, and not . or ..")
    return name


SubjectName = Annotated[
    str,
    # Decomposed text can be longer than the 256 characters that it comes to.
    Field(
        min_length=1,
        max_length=1024,
        description="1 to 256 characters, compared after NFC.",
        examples=["ada"],
    ),
    AfterValidator(_subject_name),
]
Name = Annotated[str, Field(pattern=_NAME)]
GalleryName = Annotated[Name, Field(examples=["staff"])]
Label = Annotated[str, Field(max_length=200), AfterValidator(_plain_text)]
Moment = Annotated[
    datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))
]
Passphrase = Annotated[str, Field(min_length=MIN_PASSPHRASE, max_length=1000)]
RowId = Annotated[int, Field(ge=0, lt=1 << 62)]


class Paging(Model):
    after: RowId = 0
    """The `next` of the previous page."""
    limit: int = Field(100, ge=1, le=1000)

    def next(self, ids: Sequence[int]) -> int | None:
        """From the ids of up to `limit` + 1 rows: the last of this page, if another page follows."""
        return ids[-2] if len(ids) > self.limit else None


def invalid(error: ValidationError, *within: str) -> InvalidError:
    """Names each field at fault, and never repeats its value."""
    faults = [
        {
            "field": ".".join(str(part)[:64] for part in (*within, *fault["loc"])) or "body",
            "message": _PLAINER.get(fault["msg"], fault["msg"]).removeprefix("Value error, "),
        }
        for fault in error.errors(include_url=False, include_input=False, include_context=False)[
            :_FAULTS_SHOWN
        ]
    ]
    summary = "; ".join(f"{fault['field']}: {fault['message']}" for fault in faults)
    return InvalidError("invalid_request", summary, errors=faults)


def request_of(model: type[M], /, **fields: object) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid(error) from None
