"""Step 5: fit the networks that weigh a pairing, then the score scale. Needs PyTorch.

It overwrites evidence.npy and calibration.json in the package. Run it whenever other weights change.
"""

import argparse
import json
import pickle
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from training import hostile

from biokeep.engine import calibration
from biokeep.engine.finger import engine, evidence, matching
from biokeep.engine.finger.template import MIN_MINUTIAE, build

ROUNDS = 4
STEPS = 2500
IMPOSTOR_COST = 100.0
DECAY = 5e-5
HARD_IMPOSTORS = 400
OTHER_IMPOSTORS = 250
GENUINE = 500
SAFETY = 2.0
# The sources of probe and reference, and how much each combination counts.
MEETINGS = {
    ("student", "student"): 2.0,
    ("spoiled", "student"): 1.0,
    ("spoiled", "spoiled"): 1.0,
    ("leader", "leader"): 2.0,
    ("nbis", "nbis"): 1.0,
    ("student", "nbis"): 0.5,
    ("nbis", "student"): 0.5,
    ("leader unrated", "leader unrated"): 0.5,
    ("student", "leader unrated"): 0.5,
    ("nbis unrated", "nbis unrated"): 0.3,
    ("student", "nbis unrated"): 0.2,
}
HOSTILE_WEIGHT = 0.5


@dataclass
class Meeting:
    """Every probe against every reference."""

    probes: list
    references: list
    genuine: np.ndarray
    impostor: np.ndarray
    weight: float

    def similarities(self):
        records = np.concatenate([template.record for template in self.references])
        return np.array([matching.similarities(probe, records) for probe in self.probes])

    def examples(self, random):
        """Clues of genuine pairs, of the impostors that score highest now, and of some other impostors."""
        genuine = random.permutation(np.argwhere(self.genuine))[:GENUINE]
        ranked = np.argwhere(self.impostor)[np.argsort(-self.similarities()[self.impostor])]
        rest = ranked[HARD_IMPOSTORS:]
        chosen = [
            (genuine, True, 1 / max(len(genuine), 1)),
            (ranked[:HARD_IMPOSTORS], False, 1 / len(ranked)),
            (random.permutation(rest)[:OTHER_IMPOSTORS], False, len(rest) / OTHER_IMPOSTORS / len(ranked)),
        ]
        return [
            (matching.explain(self.probes[a], self.references[b])[1].copy(), mated, self.weight * weight)
            for pairs, mated, weight in chosen
            for a, b in pairs
        ]


def meetings_of(fingers, sources):
    made = {
        name: {n: build(each) for n, each in enumerate(found) if len(each) >= MIN_MINUTIAE}
        for name, found in sources.items()
    }
    same = np.equal.outer(fingers, fingers)
    for names, weight in MEETINGS.items():
        probes, references = (made[name] for name in names)
        cells = np.ix_(list(probes), list(references))
        genuine = (same & ~np.eye(len(same), dtype=bool))[cells]
        yield names, Meeting([*probes.values()], [*references.values()], genuine, ~same[cells], weight)


def hostile_meetings(random, prints):
    def some(count):
        return [prints[n] for n in random.permutation(len(prints))[:count]]

    def invented(count):
        return [build(hostile.invent(random, [each.minutiae])) for each in some(count)]

    bred = hostile.breed(random, some(120), 400, 60)
    sides = [(bred, some(600)), (invented(400), some(100))]
    for probes, references in [*sides, *(pair[::-1] for pair in sides), (invented(100), invented(100))]:
        everyone = np.ones((len(probes), len(references)), bool)
        yield Meeting(probes, references, ~everyone, everyone, HOSTILE_WEIGHT)


def fit(random, cases):
    torch.manual_seed(0)
    networks = (0.15 * torch.randn(2, evidence.FEATURES + 2, evidence.HIDDEN)).requires_grad_()
    offset = torch.tensor(-8.0, requires_grad=True)
    optimiser = torch.optim.Adam([networks, offset])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, STEPS, pct_start=0.1)
    order = random.permutation(len(cases))
    batches = [_batch([cases[n] for n in part]) for part in np.array_split(order, len(cases) // 1000)]
    for step in range(STEPS):
        parts, mated, weight = batches[step % len(batches)]
        logits = offset.expand(len(mated))
        for network, (clues, owners) in zip(networks, parts, strict=True):
            logits = logits.index_add(0, owners, (clues @ network[:-1]).relu() @ network[-1])
        # A genuine pair whose prints do not overlap is hopeless, so its loss grows only slowly.
        missed = 3 * torch.log1p(functional.softplus(-logits) / 3)
        loss = torch.where(mated, missed, IMPOSTOR_COST * functional.softplus(logits))
        optimiser.zero_grad()
        ((loss * weight).sum() / weight[mated].sum() + DECAY * networks.square().sum()).backward()
        torch.nn.utils.clip_grad_norm_([networks, offset], 3.0)
        optimiser.step()
        schedule.step()
    return networks.detach().numpy()


def _batch(cases):
    clues, mated, weight = zip(*cases, strict=True)
    owners = torch.from_numpy(np.repeat(np.arange(len(cases)), [len(each) for each in clues]))
    rows = torch.from_numpy(np.concatenate(clues))
    masks = [rows[:, evidence.NETWORK] == network for network in (evidence.PAIRED, evidence.ALONE)]
    parts = [(rows[mask, : evidence.NETWORK].contiguous(), owners[mask]) for mask in masks]
    return parts, torch.tensor(mated, dtype=torch.bool), torch.tensor(weight)


def calibrate(meetings):
    """The lowest of one fit for each pair of sources. The large set is fitted apart from the small ones."""
    impostors = defaultdict(list)
    for names, meeting in meetings:
        impostors[names, len(meeting.probes) > 100].append(meeting.similarities()[meeting.impostor])
    return calibration.lowest([calibration.fit(np.concatenate(raw), SAFETY) for raw in impostors.values()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sightings", type=Path)
    sets = pickle.loads(parser.parse_args().sightings.read_bytes())
    random = np.random.default_rng(0)
    meetings = [each for fingers, sources in sets.values() for each in meetings_of(fingers, sources)]
    prints = [
        meeting.probes[n]
        for _, meeting in meetings
        for n in random.permutation(len(meeting.probes))[: round(20 * meeting.weight)]
    ]
    hostile_cases = []
    for number in range(ROUNDS):
        hostile_cases += [case for each in hostile_meetings(random, prints) for case in each.examples(random)]
        if number % 2 == 0:
            cases = [case for _, meeting in meetings for case in meeting.examples(random)]
        np.save(evidence.WEIGHTS, fit(random, cases + hostile_cases))
        evidence.weights.cache_clear()
        print("round", number + 1, flush=True)
    engine.CALIBRATION.write_text(json.dumps(calibrate(meetings).to_json(), indent=1) + "\n")


if __name__ == "__main__":
    main()
