"""What the store can refuse."""

from biokeep.errors import BiokeepError, UnavailableError


class SetupError(UnavailableError):
    """The schema or the keys are not as needed. The message tells an administrator what to run."""


class DamagedDataError(BiokeepError):
    """A ciphertext failed its check: it was altered, or moved from another row."""

    def __init__(self, context: bytes) -> None:
        super().__init__(
            "damaged_data",
            f"stored data failed its integrity check ({context.decode()}); run `biokeep db check --data`",
        )
        self.context = context.decode()
