"""Samples that need no research data: synthetic prints, and photos that packages ship."""

import importlib.util
from functools import cache
from pathlib import Path

import biorecords
from biokeep import engine
from biokeep.engine import finger
from biokeep.engine.finger import synthetic

_PHOTOS = {
    "collins": ("skimage", "data/astronaut.png"),
    "hopper": ("matplotlib", "mpl-data/sample_data/grace_hopper.jpg"),
}

print_of = cache(synthetic.png)


def photo(name):
    package, relative = _PHOTOS[name]
    return (Path(importlib.util.find_spec(package).origin).parent / relative).read_bytes()


@cache
def minutiae_of(finger_seed, impression_seed=0):
    template = engine.load("finger").extract(print_of(finger_seed, impression_seed))
    return biorecords.dumps(finger.to_record(template))


@cache
def template_of(finger_seed):
    return engine.load("finger").dumps(engine.load("finger").extract(print_of(finger_seed)))
