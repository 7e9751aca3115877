"""Error rates beside the peers', how well the scores keep their promise, and misses in large galleries."""

import csv
import math
from contextlib import suppress

import numpy as np
from face_conditions import for_testing
from face_data import Faces, arguments, impostor_labels
from face_peers import PEERS, similarity_matrix

from biokeep.engine import Modality, Sample, SampleError
from biokeep.engine.face.photo import Photo
from biokeep.engine.face.precision import Precision
from biokeep.engine.face.standard import RECIPES
from biokeep.evaluation import Rates, Workers, evaluate, split_pairs

FMRS = (1e-3, 1e-4)
GALLERY_SIZES = (1_000, 100_000)
SAME_FACE_OVERLAP = 0.3
# Extended Yale B comes aligned, and is too dark for a detector in many pictures.
YALE_B_LANDMARKS = (34 + 48j, 130 + 45j, 81 + 96j, 46 + 148j, 121 + 147j)


class Scored:
    """The scores of every pair of some pictures."""

    def __init__(self, items, matrix):
        self.items, self.matrix = items, matrix

    def only(self, wanted):
        kept = [n for n, item in enumerate(self.items) if wanted(item)]
        return Scored([self.items[n] for n in kept], self.matrix[np.ix_(kept, kept)])

    def all_pairs(self):
        genuine, _ = split_pairs(self.matrix, [item.person for item in self.items])
        return Rates(genuine, split_pairs(self.matrix, impostor_labels(self.items))[1])

    def listed_pairs(self, pairs):
        """The protocol of the peers' published figures: listed mates, and every other pair as labelled."""
        at = {item.name: n for n, item in enumerate(self.items)}
        genuine = np.array([self.matrix[at[row["a"]], at[row["b"]]] for row in pairs if row["same"] == "1"])
        _, impostors = split_pairs(self.matrix, [item.person for item in self.items])
        return Rates(np.fmax(genuine, -np.inf), impostors)


def score(engine, items):
    result = evaluate(engine, items, face_choice="center", workers=Workers(jobs=1))
    templates = [capture.template for capture in result.captures if not capture.error]
    refused = sum(not engine.quality(template).usable for template in templates)
    print(f"  {len(items)} pictures: no face in {len(result.captures) - len(templates)}, {refused} unusable")
    return Scored([capture.item for capture in result.captures], result.pairs.scores)


def misses(rates):
    return "FNMR " + ", ".join(f"{rates.fnmr_at_fmr(fmr):.2%} at FMR {fmr:.2%}" for fmr in FMRS)


def report_promises(label, rates, scores):
    kept = ", ".join(f"{score}: {rates.fmr(score) * 10**score:.2f}x" for score in scores)
    thresholds = {"verify": 4} | {f"{size:,}": 3 + math.log10(size) for size in GALLERY_SIZES}
    missed = ", ".join(f"{name} {rates.fnmr(threshold):.1%}" for name, threshold in thresholds.items())
    print(
        f"  {label}: {rates.impostor_pairs:,} impostors reach {kept} as often as promised; missed: {missed}"
    )


def report_identification(orl, enrolled=30):
    """The first photo of each of the first people is enrolled, and every other photo searches."""
    people = np.unique([item.person for item in orl.items], return_inverse=True)[1]
    gallery = np.unique(people, return_index=True)[1][:enrolled]
    scores = np.delete(np.nan_to_num(orl.matrix[:, gallery]), gallery, axis=0)
    people, named = np.delete(people, gallery), scores.max(axis=1) >= 3 + math.log10(enrolled)
    right, known = named & (scores.argmax(axis=1) == people), people < enrolled
    print(f"  ORL, {enrolled} enrolled: {right[known].mean():.1%} identified, {sum(named & ~right)} misnamed")


def extract_found(engine, samples):
    """The templates of those samples that show a face, by their items."""
    templates = {}
    for item, sample in samples:
        with suppress(SampleError):
            templates[item] = engine.extract_sample(sample)
    return templates


def unpainted(items, **options):
    return ((item, Sample(Modality.FACE, item.path.read_bytes(), **options)) for item in items)


def report_yale_b(engine, items):
    for label, landmarks in {"detected": None, "given landmarks": YALE_B_LANDMARKS}.items():
        found = extract_found(engine, unpainted(items, face_choice="center", landmarks=landmarks))
        scored = Scored(list(found), engine.compare_matrix(*[list(found.values())] * 2))
        report_promises(f"Yale B, {len(found)} {label}", scored.all_pairs(), (3, 4))


def report_conditions(engine, items):
    """Strangers both wear the same. A miss is of a painted photo against another, unpainted one."""
    bare = extract_found(engine, unpainted(items, face_choice="center"))
    portraits = list({item.person: item for item in bare}.values())[1::2]
    pixels = {item: Photo(sample).level(0) for item, sample in unpainted(portraits)}
    for condition in for_testing():
        painted = ((item, condition.sample(pixels[item], bare[item].landmarks)) for item in portraits)
        found = extract_found(engine, painted)
        label = f"{condition.kind}, {len(found)} of {len(portraits)} found"
        if len(found) < 2:
            print(f"  {label}")
            continue
        _, strangers = split_pairs(engine.compare_matrix(*[list(found.values())] * 2), impostor_labels(found))
        across = engine.compare_matrix(list(found.values()), list(bare.values()))
        same = impostor_labels(found)[:, None] == impostor_labels(bare)
        other_photo = np.array([item.name for item in found])[:, None] != [item.name for item in bare]
        passed = ", ".join(
            f"{np.mean(strangers >= score) * 10**score:.1f}x at {score}" for score in (3, 4, 5)
        )
        print(
            f"  {label}: strangers {passed}; unpainted strangers {np.mean(across[~same] >= 4) * 1e4:.1f}x;"
            f" missed {np.mean(across[same & other_photo] < 4):.0%}"
        )


def overlap(a, b):
    shared = np.prod(np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None))
    return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def report_detection(engine, folder):
    with (folder / "faces.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    found = unmatched = 0
    for path in sorted(folder.glob("scenes/*")):
        here = [row for row in rows if row["image"] == f"scenes/{path.name}"]
        marked = [np.array([float(row[edge]) for edge in ("x1", "y1", "x2", "y2")]) for row in here]
        for face in engine.detect(Sample(Modality.FACE, path.read_bytes()))["faces"]:
            x, y, width, height = face["box"].values()
            overlaps = [overlap(np.array([x, y, x + width, y + height]), each) for each in marked]
            if max(overlaps, default=0) >= SAME_FACE_OVERLAP:
                del marked[np.argmax(overlaps)]
                found += 1
            else:
                unmatched += 1
    print(f"  CMU+MIT: found {found} of {len(rows)} marked faces, and {unmatched} unmarked")


def report(name, faces, options):
    engine = RECIPES[name].engine(options.precision)
    print(name)
    held_out = [item for item in faces.items("lfw") if item.name in faces.held_out_names]
    lfw = score(engine, held_out if options.quick else faces.items("lfw"))
    folds = lfw.only(lambda item: item.name in faces.held_out_names)
    orl, yale = (score(engine, faces.items(collection)) for collection in ("orl", "yale"))
    print(f"  LFW folds 1-2: {misses(folds.listed_pairs(faces.held_out_pairs))}")
    print(f"  all their pairs: {misses(folds.all_pairs())}")
    print(f"  ORL: {misses(orl.all_pairs())}")
    report_promises("LFW folds 1-2", lfw.only(faces.is_held_out).all_pairs(), (3, 4, 5))
    if not options.quick:
        report_promises("all LFW", lfw.all_pairs(), (3, 4, 5, 6))
    report_promises("ORL", orl.all_pairs(), (3, 4))
    report_identification(orl)
    report_promises("Yale", yale.all_pairs(), (3, 4))
    report_yale_b(engine, faces.items("yaleb"))
    if not options.quick:
        report_conditions(engine, list(filter(faces.is_held_out, faces.items("lfw"))))
    report_detection(engine, faces.folder / "cmu_mit")
    if options.peers:
        peer = PEERS[name]()
        folds, orl = (Scored(items, similarity_matrix(peer, items)) for items in (held_out, orl.items))
        print(f"  {peer.name}, LFW folds 1-2: {misses(folds.listed_pairs(faces.held_out_pairs))}")
        print(f"  {peer.name}, all their pairs: {misses(folds.all_pairs())}")
        print(f"  {peer.name}, ORL: {misses(orl.all_pairs())}")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--peers", action="store_true", help="also run OpenCV and face_recognition")
    parser.add_argument("--quick", action="store_true", help="of LFW, read only folds 1 and 2")
    parser.add_argument("--precision", type=Precision, choices=Precision)
    options = parser.parse_args()
    for name in options.engine:
        report(name, Faces(options.shared), options)
