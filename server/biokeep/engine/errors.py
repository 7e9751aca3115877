"""What an engine can refuse."""

from biokeep.errors import BiokeepError


class SampleError(BiokeepError):
    """The sample cannot become a template."""


class EngineUnavailableError(BiokeepError):
    """The engine is unknown, or its model files are missing."""
