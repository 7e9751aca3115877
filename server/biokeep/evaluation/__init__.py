"""Error rates and reports, for any engine on any labelled set of samples."""

from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.folder import Item
from biokeep.evaluation.rates import Rates, split_pairs
from biokeep.evaluation.run import Evaluation, evaluate
from biokeep.evaluation.workers import Workers

__all__ = ["Evaluation", "EvaluationError", "Item", "Rates", "Workers", "evaluate", "split_pairs"]
