"""The research prints that the finger benchmarks and the training read, and which may be fitted to."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import biorecords
from biokeep.engine import Modality, Sample, SampleError
from biokeep.evaluation import Item

TRAINING_SETS = (
    "fvc2000_db1_b",
    "fvc2000_db4_b",
    "fvc2002_db3_b",
    "fvc2002_db4_b",
    "fvc2004_db1_b",
    "neuro_crossmatch",
)
# Three sensors that no weight and no calibration is fitted to.
HELD_OUT_SETS = ("fvc2000_db2_b", "fvc2002_db1_b", "fvc2004_db2_b")
SETS = TRAINING_SETS + HELD_OUT_SETS
SETS_WITH_NBIS_RECORDS = ("neuro_crossmatch", "fvc2002_db1_b")


@dataclass(frozen=True)
class Prints:
    folder: Path

    def pictures(self, name: str) -> list[Item]:
        return _items(self.folder / name)

    def nbis_records(self, name: str) -> list[Item]:
        return _items(self.folder / "templates" / name)


def _items(folder: Path) -> list[Item]:
    return [Item(path.name, path.stem.rpartition("_")[0], path) for path in sorted(folder.iterdir())]


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--shared",
        dest="prints",
        type=lambda path: Prints(Path(path, "fingers")),
        default="../shared",
        help="the research data",
    )
    return parser


def nbis_extractor():
    """NIST's mindtct and bozorth3, set as they were for the published peer figures."""
    import nbis

    return nbis.new_nbis_extractor(
        nbis.NbisExtractorSettings(
            min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=None
        )
    )


def picture_sample(item: Item) -> Sample:
    return Sample(Modality.FINGER, item.path.read_bytes())


def nbis_sample(extractor, item: Item) -> Sample:
    """The package's own ISO writer makes malformed records, so its minutiae are read one by one."""
    found = extractor.extract_minutiae(item.path.read_bytes()).get()
    rows = [(m.x(), m.y(), m.angle(), m.kind().name == "BIFURCATION", m.reliability()) for m in found]
    x, y, angle, forks, reliability = np.array(rows).reshape(-1, 5).T
    minutiae = biorecords.Minutiae.from_arrays(x, y, angle, 1 + forks, 100 * reliability)
    return Sample(Modality.FINGER, minutiae=biorecords.FingerMinutiae(minutiae=minutiae))


def extract(engine, sample):
    """The template, or None if the engine refuses the sample."""
    try:
        return engine.extract_sample(sample)
    except SampleError:
        return None
