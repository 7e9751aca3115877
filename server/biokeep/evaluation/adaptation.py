"""Self-update replayed on labelled samples, in time order, by the service's own rules.

Each person's first usable sample is enrolled. Every later one is first scored against its own subject and,
as an impostor, against others. Only then is it offered to them all, as if its owner were not enrolled.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from biokeep.engine import Engine, Modality
from biokeep.engine.face import lighting
from biokeep.evaluation.captures import Capture
from biokeep.evaluation.copies import distinct
from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.rates import FAILED, Rates
from biokeep.evaluation.workers import Workers
from biokeep.gallery import pruning, update_rules
from biokeep.gallery.fusion import Trait, super_template
from biokeep.gallery.policy import Pruning, Settings
from biokeep.gallery.update_rules import Offer

BATCHES = 8
PRUNED_TO = 4
_WORST = 10
# Each sample poses as at most so many other subjects.
_VICTIMS = 100
_UNLIMITED = Settings(max_templates=100)

UPDATE_POLICIES: dict[str, dict[str, Any]] = {
    "off": {},
    "plain": {"self_update": "plain"},
    "context": {"self_update": "context"},
    "context, luminance": {"self_update": "context", "context_test": "luminance"},
    "context, super-template": {"self_update": "context", "super_templates": True},
}
PRUNING_POLICIES: dict[str, dict[str, Any]] = {
    name: {"self_update": "plain", "pruning": name, "max_templates": PRUNED_TO} for name in get_args(Pruning)
}


@dataclass(frozen=True)
class Batch:
    """Rates are the batch's own, at the default threshold. The rest is the state after it."""

    fnmr: float
    fmr: float
    templates_per_subject: float
    impostor_share: float
    impostor_share_worst: float


@dataclass(frozen=True)
class Replay:
    """`rates` has every attempt of every batch."""

    batches: list[Batch]
    rates: Rates


@dataclass(frozen=True)
class Adaptation:
    engine: Engine[Any]
    people: int
    samples: int
    threshold: float
    replays: dict[str, Replay]

    @property
    def baseline_fmr(self) -> float:
        """What `off` showed at the default threshold. Policies are compared at this rate."""
        return self.replays["off"].rates.fmr(self.threshold)


@dataclass
class _Subject:
    rows: list[int]
    members: list[pruning.Member]
    merged: Any = field(default=None, repr=False)


def adapt(engine: Engine[Any], captures: Sequence[Capture], workers: Workers) -> Adaptation:
    """Each person's `captures` come oldest first."""
    captures, _ = distinct(engine, captures)
    stream = _Stream(engine, captures, workers)
    policies = {**UPDATE_POLICIES, **PRUNING_POLICIES}
    if engine.modality is not Modality.FACE:
        del policies["context, luminance"]
    settings = [_UNLIMITED.model_copy(update=changes) for changes in policies.values()]
    replays = workers.map(stream.replay, settings, "Replaying each policy")
    return Adaptation(
        engine,
        len(stream.enrolled),
        len(captures),
        stream.threshold,
        dict(zip(policies, replays, strict=True)),
    )


class _Stream:
    def __init__(self, engine: Engine[Any], captures: Sequence[Capture], workers: Workers) -> None:
        self._engine, self._captures = engine, captures
        self.threshold = _UNLIMITED.verify_score
        self.enrolled: dict[str, int] = {}
        later = defaultdict(list)
        for row, capture in enumerate(captures):
            if capture.item.person in self.enrolled:
                later[capture.item.person].append(row)
            elif capture.usable:
                self.enrolled[capture.item.person] = row
        if len(self.enrolled) < 2 or not later:
            raise EvaluationError(
                "too_few_samples", "Adaptation needs two or more people, with several samples each."
            )
        batches = min(BATCHES, max(map(len, later.values())))
        self._batches: list[list[int]] = [[] for _ in range(batches)]
        for when, row in sorted(
            (n / len(rows), row) for rows in later.values() for n, row in enumerate(rows)
        ):
            self._batches[min(int(when * batches + 1e-9), batches - 1)].append(row)
        self._qualities = [engine.quality(each.template).score if each.usable else 0 for each in captures]
        self._scores = _score_all(engine, captures, workers)

    def replay(self, settings: Settings) -> Replay:
        subjects = {
            person: _Subject([row], [pruning.Member(self._captures[row].template, learned=False)])
            for person, row in self.enrolled.items()
        }
        people, batches, moments = list(subjects), [], count()
        all_genuine: list[float] = []
        all_impostor: list[float] = []
        for rows in self._batches:
            genuine: list[float] = []
            impostor: list[float] = []
            for row in rows:
                owner = self._captures[row].item.person
                if self._captures[row].error:
                    genuine.append(FAILED)
                    continue
                first = people.index(owner)
                claimed = (people[first:] + people[:first])[: 1 + _VICTIMS]
                scores = {person: self._score(row, subjects[person]) for person in claimed}
                genuine.append(scores[owner])
                impostor += [scores[person] for person in claimed[1:]]
                for person in claimed:
                    if scores[person] >= self.threshold:
                        self._offer(row, person, subjects, settings, next(moments))
            batches.append(self._summary(subjects, genuine, impostor))
            all_genuine, all_impostor = all_genuine + genuine, all_impostor + impostor
        return Replay(batches, Rates(all_genuine, all_impostor))

    def _score(self, row: int, subject: _Subject) -> float:
        enrolled, *derived = self._scores[row, subject.rows].tolist()
        if subject.merged is not None:
            derived.append(self._engine.compare(self._captures[row].template, subject.merged))
        return Trait([enrolled], derived).score

    def _offer(
        self, row: int, person: str, subjects: dict[str, _Subject], settings: Settings, now: int
    ) -> None:
        subject, capture = subjects[person], self._captures[row]
        scores = self._scores[row, subject.rows]
        winner = subject.members[int(scores.argmax())]
        winner.wins, winner.last_win_at = winner.wins + 1, now
        lights = None
        if settings.context_test == "luminance":
            lights = [
                lighting.likeness(capture.lighting, self._captures[held].lighting) for held in subject.rows
            ]
        offer = Offer(float(scores[0]), float(scores.max()), self._qualities[row], lights=lights)
        if not update_rules.is_wanted(offer, settings, self.threshold):
            return
        rivals = [
            held
            for name, other in subjects.items()
            if name not in (person, capture.item.person)
            for held in other.rows
        ]
        rival = float(self._scores[row, rivals].max(initial=0))
        if not update_rules.is_distinct(offer, rival, settings.identify_score(len(subjects))):
            return
        subject.rows.append(row)
        subject.members.append(pruning.Member(capture.template, learned=True, last_win_at=now))
        for place in reversed(
            pruning.surplus(self._engine, subject.members, settings.pruning, settings.max_templates)
        ):
            del subject.rows[place], subject.members[place]
        if settings.super_templates:
            subject.merged = super_template(self._engine, [member.template for member in subject.members])

    def _summary(self, subjects: dict[str, _Subject], genuine: list[float], impostor: list[float]) -> Batch:
        sizes = np.array([len(subject.rows) for subject in subjects.values()])
        foreign = np.array(
            [
                sum(self._captures[row].item.person != person for row in subject.rows)
                for person, subject in subjects.items()
            ]
        )
        worst = np.argsort(-foreign / sizes)[:_WORST]
        return Batch(
            fnmr=float(np.mean(np.less(genuine, self.threshold))),
            fmr=float(np.mean(np.greater_equal(impostor or [0], self.threshold))),
            templates_per_subject=float(sizes.mean()),
            impostor_share=float(foreign.sum() / sizes.sum()),
            impostor_share_worst=float(foreign[worst].sum() / sizes[worst].sum()),
        )


def _score_all(engine: Engine[Any], captures: Sequence[Capture], workers: Workers) -> NDArray[np.float32]:
    rows = [row for row, capture in enumerate(captures) if not capture.error]
    templates = [captures[row].template for row in rows]
    scores, starts = np.zeros((len(captures),) * 2, np.float32), range(0, len(rows), 32)
    blocks = workers.map(
        lambda start: engine.compare_matrix(templates[start : start + 32], templates), starts, "Comparing"
    )
    for start, block in zip(starts, blocks, strict=True):
        scores[np.ix_(rows[start : start + 32], rows)] = block
    return scores
