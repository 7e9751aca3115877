"""How well minutiae still match after each conversion.

python benchmarks/records_matching.py FOLDER, whose templates are named FINGER_IMPRESSION.iso
"""

import sys
from pathlib import Path

import numpy as np

import biorecords
from biokeep import engine
from biorecords import FORMATS, Kind

THRESHOLD = 4


def main():
    finger, files = engine.load("finger"), sorted(Path(sys.argv[1]).glob("*.iso"))
    records = [biorecords.loads(file.read_bytes()) for file in files]
    sources = [finger.extract(file.read_bytes()) for file in files]
    names = [file.stem.rpartition("_")[0] for file in files]
    firsts = {name: sources[names.index(name)] for name in names}
    print(
        f"{len(files)} templates\n{'format':30} match their source  lowest score  match the first impression"
    )
    for format in FORMATS.values():
        if Kind.MINUTIAE in format.kinds:
            own, other = [], []
            for record, source, name in zip(records, sources, names, strict=True):
                converted = biorecords.convert(biorecords.convert(record, format.id), "iso19794-2:2011")
                probe = finger.extract(biorecords.dumps(converted))
                own.append(finger.compare(probe, source))
                if firsts[name] is not source:
                    other.append(finger.compare(probe, firsts[name]))
            matched, rate = sum(np.array(own) >= THRESHOLD), np.mean(np.array(other) >= THRESHOLD)
            print(f"{format.id:30} {matched:18} {min(own):13.1f} {rate:27.1%}")


if __name__ == "__main__":
    main()
