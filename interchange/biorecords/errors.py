"""Errors. None of them quotes a picture or a template."""


class RecordError(ValueError):
    """The root of every error that bad bytes or an impossible request can cause. `code` is stable."""

    code = "bad_record"

    def __init__(self, message: str, *, path: str | None = None, offset: int | None = None) -> None:
        super().__init__(message)
        self.path = path
        self.offset = offset


class UnknownFormatError(RecordError):
    """The bytes, or a format id, belong to no format that is known here."""

    code = "unknown_format"


class UnsupportedFormatError(RecordError):
    """The format was recognised, but there is no decoder for it."""

    code = "unsupported_format"


class ConversionError(RecordError):
    """The target format cannot hold the data."""

    code = "cannot_convert"
