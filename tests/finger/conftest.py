from functools import cache

import pytest

import biorecords
from biokeep import engine as engines
from biokeep.engine import Modality, Sample
from biorecords import pictures
from support.samples import print_of


@pytest.fixture(scope="session")
def engine():
    return engines.load("finger")


@pytest.fixture(scope="session")
def template(engine):
    """The template of a synthetic finger's impression."""
    return cache(lambda finger, impression=0: engine.extract(print_of(finger, impression)))


@pytest.fixture(scope="session")
def of_pixels(engine):
    return lambda pixels, dpi=None: engine.extract(pictures.encode(pixels, pictures.PictureCodec.PNG), dpi)


@pytest.fixture(scope="session")
def of_minutiae(engine):
    def make(*columns, **fields):
        finger = biorecords.FingerMinutiae(minutiae=biorecords.Minutiae.from_arrays(*columns), **fields)
        return engine.extract_sample(Sample(Modality.FINGER, minutiae=finger))

    return make
