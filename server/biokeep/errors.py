"""The root of every error that is worded for a user."""


class BiokeepError(Exception):
    """`code` is stable. Neither the message nor `details` holds a sample, template or key."""

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.details = details

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.code, str(self)), self.__dict__


class InvalidError(BiokeepError):
    """The request makes no sense as it stands."""


class TooLargeError(BiokeepError):
    """The request is past a stated limit."""


class UnauthorizedError(BiokeepError):
    """The caller is not known."""


class ForbiddenError(BiokeepError):
    """The caller may not do this."""


class NotFoundError(BiokeepError):
    """What the request names does not exist."""


class ConflictError(BiokeepError):
    """The request clashes with what is stored."""


class ThrottledError(BiokeepError):
    """Too many attempts have failed. `details` holds `retry_after`, in seconds."""


class UnavailableError(BiokeepError):
    """The same request may succeed later."""
