"""The root of every error that is worded for a user."""


class BiokeepError(Exception):
    """`code` is stable. Neither the message nor `details` holds a sample, template or key."""

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.details = details

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.code, str(self)), self.__dict__
