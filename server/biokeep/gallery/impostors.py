"""Measures how alike a gallery's own subjects are, and tightens its thresholds if they are too alike."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from biokeep.engine import Modality
from biokeep.gallery import galleries as gallery_cases
from biokeep.gallery.callers import Caller
from biokeep.gallery.policy import Gallery, Impostors
from biokeep.gallery.probes import Reference, references
from biokeep.gallery.service import Service, answered, gallery_in
from biokeep.gallery.values import Model
from biokeep.store import audit, galleries, samples, subjects

MIN_SUBJECTS = 40
_GROWTH = 1.25
# Fingers take about a thousand times longer to compare.
_SAMPLED = {Modality.FACE: 1000, Modality.FINGER: 150}
_LEVELS = (2, 3)
# A pair this alike is one person under two ids, which says nothing about strangers.
_SAME_PERSON = 8.0
_MAX_TIGHTENING = 3.0


def excess(scores: NDArray[np.float64], level: int) -> float:
    """How far the scores run above `level`, where one pair in 10**level should reach it.

    Pairs share subjects, so the count is given three standard deviations and a little more.
    """
    expected = len(scores) * 10.0**-level
    rank = math.ceil(expected + 3 * math.sqrt(expected) + 3)
    return max(float(np.partition(scores, -rank)[-rank]) - level, 0.0) if rank <= len(scores) else 0.0


def due(gallery: Gallery) -> bool:
    measured_at = max((each.subjects for each in gallery.document.impostors.values()), default=0)
    return gallery.subjects >= max(MIN_SUBJECTS, measured_at * _GROWTH)


class MeasureRequest(Model):
    reset: bool = False
    """Let the tightening fall, if the new measurement asks for less."""


def measure(
    service: Service, caller: Caller, gallery_name: str, request: MeasureRequest
) -> gallery_cases.GalleryView:
    reset = request.reset
    gallery = service.gallery(caller, gallery_name)
    measured = {modality: _measure(service, gallery, modality) for modality in Modality}
    with service.change(caller) as transaction:
        now = gallery_in(transaction, caller, gallery_name)
        impostors = dict(now.document.impostors)
        for modality, result in measured.items():
            if (now.id, now.tag(modality)) == (gallery.id, gallery.tag(modality)):
                earlier = impostors[modality].tightening if modality in impostors and not reset else 0.0
                impostors[modality] = result.model_copy(
                    update={"tightening": max(result.tightening, earlier)}
                )
        document = now.document.model_copy(update={"impostors": impostors})
        galleries.set_document(transaction, now.id, now.name, document.dumps())
        tightening = {modality.value: each.tightening for modality, each in impostors.items()}
        audit.append(
            transaction,
            audit.Action.GALLERY_MEASURE,
            caller.actor,
            now.id,
            reset=reset,
            tightening=tightening,
        )
        return answered(
            transaction, caller, gallery_cases.view(gallery_in(transaction, caller, gallery_name))
        )


def _measure(service: Service, gallery: Gallery, modality: Modality) -> Impostors:
    with service.store.read() as session:
        ids = samples.random_owners(session, gallery.id, gallery.tag(modality), _SAMPLED[modality])
        stored = samples.templates_of(session, subjects.by_ids(session, ids))
    scores = np.empty(0)
    if len(ids) >= MIN_SUBJECTS:
        scores = _pair_scores(
            gallery, modality, [theirs[0] for theirs in references(gallery, stored, {modality}).values()]
        )
    worst = max(excess(scores, level) for level in _LEVELS)
    return Impostors(
        subjects=gallery.subjects,
        pairs=len(scores),
        observed={str(level): float(np.mean(scores >= level)) for level in _LEVELS if len(scores)},
        tightening=min(round(worst, 1), _MAX_TIGHTENING),
    )


def _pair_scores(gallery: Gallery, modality: Modality, chosen: Sequence[Reference]) -> NDArray[np.float64]:
    engine = gallery.engine(modality)
    templates = [engine.at_position(reference.template, 0) for reference in chosen]
    scores = engine.compare_matrix(templates, templates)
    # Later copies of one person are dropped whole, since each would repeat that person's other pairs.
    distinct = ~np.triu(scores >= _SAME_PERSON, 1).any(axis=0)
    scores = scores[np.ix_(distinct, distinct)]
    return scores[np.triu_indices(len(scores), 1)]
