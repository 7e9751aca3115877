"""Coverage-guided fuzzing of one parser family, with atheris. Arguments after the folder go to libFuzzer.

python -m tests.fuzz.run minutiae /tmp/corpus -max_total_time=600
"""

import hashlib
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["biorecords"]):
    import biorecords
    import biorecords.checks
    import biorecords.conversion
    import biorecords.description
    import biorecords.rendering

    CODECS = [format.codec for format in biorecords.FORMATS.values()]

from . import invariants

REAL_FILES = Path(__file__).resolve().parents[3] / "shared" / "records"
MAX_LENGTH = 16_384


def main():
    family, corpus = sys.argv[1], Path(sys.argv[2]) / sys.argv[1]
    corpus.mkdir(parents=True, exist_ok=True)
    real = (file.read_bytes() for file in REAL_FILES.glob("*/*") if file.stat().st_size <= MAX_LENGTH)
    formats = invariants.formats_of(family)
    for seed in (*invariants.seeds(family), *(data for data in real if biorecords.detect(data) in formats)):
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
        biorecords.validate(seed)  # Imports and compiles now, so that this is not counted as allocation.
    limits = [f"-max_len={MAX_LENGTH}", "-timeout=10", "-rss_limit_mb=2048", f"-artifact_prefix={corpus}-"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *limits, *sys.argv[3:]], lambda data: invariants.check(data, family)
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
