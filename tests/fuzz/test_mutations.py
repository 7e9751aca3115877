"""A short, seeded stand-in for `run.py`."""

import random

import pytest

import biorecords

from . import invariants

TELLING_BYTES = b"\0\1\x7f\x80\x81\xff\x1c\x1d\x1e\x1f09<>"


def mutated(data, generator):
    changed = bytearray(data)
    for _ in range(generator.choice([1, 1, 2, 4])):
        at = generator.randrange(len(changed))
        new = generator.choice([generator.choice(TELLING_BYTES), generator.randrange(256), changed[at] ^ 1])
        removed, added = generator.choice([(1, 1)] * 6 + [(0, 1), (1, 0)])
        changed[at : at + removed] = [new] * added
    return bytes(changed)


@pytest.mark.parametrize("family", invariants.FAMILIES)
def test_damaged_records_are_refused_or_written_back_unchanged(family):
    generator, seeds = random.Random(family), list(invariants.seeds(family))
    for _ in range(400):
        invariants.check(mutated(generator.choice(seeds), generator), family)


@pytest.mark.parametrize("family", invariants.FAMILIES)
def test_a_record_cut_short_never_passes_for_a_whole_one(family):
    for seed in invariants.seeds(family):
        if biorecords.detect(seed):
            for length in range(0, len(seed) - 1, 1 + len(seed) // 40):
                assert biorecords.validate(seed[:length])
