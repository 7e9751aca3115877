"""Self-update and pruning on Yale B, LFW and fingers, and blends from one face into another."""

import csv
from collections import Counter
from itertools import pairwise

import cv2
import numpy as np
from face_data import Faces, arguments

from biokeep import engine as engines
from biokeep.cli.output import table
from biokeep.engine.face.geometry import Frame
from biokeep.engine.face.photo import Photo
from biokeep.engine.samples import Modality, Sample
from biokeep.evaluation import Item, Workers
from biokeep.evaluation.adaptation import adapt
from biokeep.evaluation.adaptation_report import to_rows
from biokeep.evaluation.captures import extract_all
from biokeep.evaluation.folder import read_folder
from biokeep.gallery import update_rules
from biokeep.gallery.fusion import Trait
from biokeep.gallery.policy import Settings
from biorecords import pictures

YALE_B_LANDMARKS = (34 + 48j, 130 + 45j, 81 + 96j, 46 + 148j, 121 + 147j)
BLEND_STEPS = 21


def report(title, engine, items, **options):
    captures = extract_all(engine, items, Workers(), lighting=True, **options)
    print(f"\n{engine.name} on {title}\n{table(*to_rows(adapt(engine, captures, Workers())))}")


def by_rising_angle(folder):
    with (folder / "lighting.csv").open(newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: float(row["angle"]))
    return [Item(row["image"], row["person"], folder / row["image"]) for row in rows]


def aligned(engine, item):
    """With the eyes and mouth at fixed places, so that two faces blend into one."""
    sample = Sample(Modality.FACE, item.path.read_bytes(), face_choice="center")
    layout = engine.embedder.layout * 112 / engine.embedder.side + 40 + 40j
    return Photo(sample).cut(Frame.fitted(layout, engine.extract_sample(sample).landmarks), 192, 192)


def report_blends(engine, items):
    """The first person is enrolled, and every step of the blend is presented to learn from, without a cap."""
    photos = {}
    for item in items:
        photos.setdefault(item.person, []).append(item)
    accepted, threshold = Counter(), Settings().verify_score
    for victim, attacker in pairwise(photos.values()):
        enrolled = engine.extract(victim[0].path.read_bytes(), face_choice="center")
        start, end = aligned(engine, victim[1]), aligned(engine, attacker[0])
        blends = (
            cv2.addWeighted(start, 1 - share, end, share, 0) for share in np.linspace(0, 1, BLEND_STEPS)
        )
        steps = [
            engine.extract(pictures.encode(each, pictures.PictureCodec.PNG), face_choice="center")
            for each in blends
        ]
        for policy in ("off", "plain", "context"):
            held = [enrolled]
            for step in steps:
                scores = [engine.compare(step, each) for each in held]
                offer = update_rules.Offer(scores[0], max(scores), engine.quality(step).score)
                if update_rules.is_wanted(offer, Settings(self_update=policy), threshold):
                    held.append(step)
            accepted[policy] += Trait(scores[:1], scores[1:]).score >= threshold
    print(f"\n{engine.name}: of {len(photos) - 1} blends, the second person passed in {dict(accepted)}")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    faces = Faces(options.shared)
    photos = Counter(item.person for item in faces.items("lfw"))
    many = [item for item in faces.items("lfw") if photos[item.person] >= 10]
    for face_engine in map(engines.load, options.engine):
        report("Yale B", face_engine, by_rising_angle(faces.folder / "yaleb"), landmarks=YALE_B_LANDMARKS)
        report("LFW", face_engine, many, face_choice="center")
        report_blends(face_engine, many)
    for name in ("neuro_crossmatch", "fvc2004_db1_b"):
        report(name, engines.load("finger"), read_folder(options.shared / "fingers" / name)[0])
