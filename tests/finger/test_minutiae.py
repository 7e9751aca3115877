from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import biorecords
from biokeep.engine import SampleError
from biokeep.engine.finger import to_record

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures/fingers"


def columns_of(template):
    found = to_record(template).only().minutiae
    return found.x, found.y, found.angle_degrees, found.kind, found.quality


@pytest.mark.parametrize("format", ["iso19794-2:2005", "iso19794-2:2011"])
def test_an_exported_template_scores_the_same(engine, template, format):
    again = engine.extract(biorecords.dumps(to_record(engine.at_position(template(1), 7), format)))
    assert again.position == 7
    assert engine.compare(template(1, 1), again) == engine.compare(template(1, 1), template(1))


def test_templates_of_this_version_still_match(engine, template):
    """If this fails after training, raise FORMAT_VERSION: users' stored templates would stop matching."""
    stored = engine.loads((FIXTURES / "finger-1.template").read_bytes())
    record = engine.extract((FIXTURES / "finger-1.fmr").read_bytes())
    assert np.mean(np.bitwise_count(stored.record["codes"] ^ record.record["codes"])) < 0.1
    assert engine.compare(template(1, 1), stored) > 10


def test_the_order_of_minutiae_does_not_matter(engine, template, of_minutiae):
    x, y, angle, kind, _ = columns_of(template(1))
    forwards, backwards = (of_minutiae(x[::n], y[::n], angle[::n], kind[::n]) for n in (1, -1))
    assert engine.dumps(forwards) == engine.dumps(backwards)


def test_minutiae_without_kinds_or_qualities_match(engine, template, of_minutiae):
    bare = of_minutiae(*columns_of(template(1))[:3])
    assert engine.compare(template(1, 1), bare) > 10
    assert engine.compare(template(2, 1), bare) < 4


def test_each_axis_has_its_own_resolution(engine, template, of_minutiae):
    x, y, *rest = columns_of(template(1))
    stretched = of_minutiae(2 * x, y, *rest, x_resolution_ppcm=394, y_resolution_ppcm=197)
    np.testing.assert_array_equal(stretched.minutiae, template(1).minutiae)
    with pytest.raises(SampleError, match="pixels per centimetre"):
        of_minutiae(x, y, *rest, x_resolution_ppcm=28)


@pytest.mark.parametrize("x", [[], [10, 50, 90], [10] * 40])
def test_too_few_minutiae_are_refused(of_minutiae, x):
    with pytest.raises(SampleError) as refusal:
        of_minutiae(x, x, 0)
    assert refusal.value.code == "too_few_minutiae"


def hostile_columns(shape, side, random):
    x, y = random.uniform(0, side, (2, 255))
    if shape == "cloud":
        return x, y, random.uniform(0, 360, 255)
    if shape == "grid":
        return *(np.indices((15, 17)).reshape(2, -1) * side / 15), 45
    around = 90 - np.angle(x - side / 2 + 1j * (y - side / 2), deg=True) + 180 * random.integers(2, size=255)
    quality = np.r_[100, np.ones(254)] if shape == "doubtful whorl" else 80
    return x, y, around, random.integers(1, 3, 255), quality


@pytest.mark.parametrize("side", [60, 120, 250, 400])
@pytest.mark.parametrize("shape", ["cloud", "grid", "whorl", "doubtful whorl"])
def test_hostile_minutiae_match_nobody(engine, template, of_minutiae, shape, side):
    random = np.random.default_rng(side)
    hostile = [of_minutiae(*hostile_columns(shape, side, random)) for _ in range(3)]
    people = [template(n) for n in range(20)]
    assert engine.compare_matrix(hostile, people).max() < 4
    assert engine.compare_matrix(people, hostile).max() < 4


@given(st.integers(0, 2**32), st.integers(4, 255), st.sampled_from([30, 400, 16383]))
def test_any_minutiae_get_a_finite_score(engine, template, of_minutiae, seed, count, side):
    random = np.random.default_rng(seed)
    x, y = np.divmod(random.choice(side * side, count, replace=False), side)
    odd = of_minutiae(x, y, random.uniform(0, 360, count), 0, random.integers(-1, 101, count))
    scores = engine.compare_matrix([odd, template(1)], [odd, template(1)])
    assert np.isfinite(scores).all()
    assert max(scores[0, 1], scores[1, 0]) < 4


@given(st.integers(0, 2**32))
def test_a_damaged_stored_template_cannot_crash_the_matcher(engine, template, seed):
    dumped = engine.dumps(template(1))
    damaged = engine.loads(
        dumped[:2] + b"\0" + np.random.default_rng(seed).bytes(len(dumped) - 3).replace(b"\0", b"\1")
    )
    assert engine.compare_matrix([damaged, template(1)], [damaged, template(1)]).min() >= 0


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b"\x09" + b[1:], lambda b: b"\1\xff" + b[2:]])
def test_what_is_no_stored_template_is_refused(engine, template, damage):
    with pytest.raises(SampleError, match="not a finger template"):
        engine.loads(damage(engine.dumps(template(1))))
