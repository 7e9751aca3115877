"""What an evaluation can refuse."""

from biokeep.errors import BiokeepError


class EvaluationError(BiokeepError):
    """The folder cannot be read as labelled samples, or holds too few to measure anything."""
