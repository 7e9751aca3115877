"""Converted minutiae, through the finger engine."""

import pytest

import biorecords
from biokeep import engine
from biorecords import FORMATS, Kind

FORMS = [format.id for format in FORMATS.values() if Kind.MINUTIAE in format.kinds]
ACCEPTED = 4


@pytest.mark.parametrize("format", FORMS)
def test_converted_minutiae_match_their_source_and_no_stranger(shared, format):
    finger = engine.load("finger")
    files = sorted((shared / "fingers/templates/neuro_crossmatch").glob("*_1.*"))[:8]
    sources = [finger.extract(file.read_bytes()) for file in files]
    assert len(sources) == 8
    for index, file in enumerate(files):
        data = biorecords.dumps(biorecords.convert(biorecords.loads(file.read_bytes()), format))
        back = biorecords.convert(biorecords.loads(data, format), "iso19794-2:2011")
        probe = finger.extract(biorecords.dumps(back))
        assert [finger.compare(probe, source) >= ACCEPTED for source in sources] == [
            n == index for n in range(8)
        ]
