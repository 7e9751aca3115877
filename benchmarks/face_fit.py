"""Fits what the face engines ship: int8 ranges, correction and calibration. LFW folds 1 and 2 stay out."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
from face_commonness import fit_commonness, shift_scatter
from face_conditions import GREY, for_fitting
from face_data import Faces, arguments, impostor_labels

from biokeep.engine import Modality, Sample, SampleError
from biokeep.engine.calibration import fit
from biokeep.engine.face.finder import find_one
from biokeep.engine.face.graph import Graph
from biokeep.engine.face.photo import Photo
from biokeep.engine.face.precision import Precision, supported_precisions
from biokeep.engine.face.projection import Correction, Projection, unit
from biokeep.engine.face.standard import FITTED, RECIPES
from biokeep.engine.face.template import similarities, whole
from biokeep.engine.runtime import Network
from biokeep.evaluation import split_pairs

RANGE_PICTURES = 48
RANGE_PERCENTILES = (0.001, 99.999)
# One much-photographed person counts for no more than this many pictures.
MOST_WEIGHT = 4
NEIGHBOURS = 5
CROWDING_AXES = 12
CROWDING_RIDGE = 200
CROWDING_PERCENTILES = (25, 99.9)
PAINTED_PEOPLE, FEWEST_FOUND = 80, 20


@dataclass(frozen=True)
class Tuning:
    damping: float
    shrinkage: float
    crowding: float
    safety: float
    # How hard the directions that covers and lights move are damped.
    shift_damping: float
    # Commonness is read from this many directions. Its price trades misses against false matches.
    axes: int
    axis_ridge: float
    price: float


# More damping ranks LFW better, but only LFW. The safety factors cover ORL, whose people are more alike.
TUNING = {
    "sface": Tuning(
        damping=0.12,
        shrinkage=6,
        crowding=0.4,
        safety=3.2,
        shift_damping=10,
        axes=20,
        axis_ridge=1,
        price=1.5,
    ),
    "builtin": Tuning(
        damping=0, shrinkage=12, crowding=0.5, safety=9, shift_damping=0, axes=128, axis_ridge=0.01, price=2.5
    ),
}


def int8_ranges(side, build, chips):
    graph = Graph([1, side, side])
    build(graph)
    layers = Network(graph.model(*graph.layer_inputs))
    seen = [layers(chip[None]) for chip in chips[:: len(chips) // RANGE_PICTURES]]
    ranges = [np.percentile(np.stack(layer), RANGE_PERCENTILES) for layer in zip(*seen, strict=True)]
    return np.round(ranges, 4).tolist()


def by_person(vectors, people):
    return [vectors[people == person] for person in np.unique(people)]


def fit_projection(embeddings, people, conditions, tuning):
    embeddings = unit(embeddings)
    groups = by_person(embeddings, people)
    shared = unit(np.mean([group.mean(axis=0) for group in groups], axis=0))
    within = sum(min(len(group) - 1, MOST_WEIGHT) * np.cov(group.T) for group in groups if len(group) > 1)
    variances, axes = np.linalg.eigh(within)
    matrix = axes * (variances / variances.mean() + tuning.shrinkage) ** -0.5 @ axes.T
    matrix -= tuning.damping * np.outer(shared, shared @ matrix)
    variances, axes = np.linalg.eigh(shift_scatter([each @ matrix for each in conditions]))
    matrix = matrix @ axes * (1 + tuning.shift_damping * variances / variances.sum()) ** -0.5 @ axes.T
    terms = fit_crowding(unit(embeddings @ matrix), people)
    return Projection(*(np.float32(part) for part in (matrix, *(tuning.crowding * t for t in terms))))


def fit_crowding(vectors, people):
    """The limit, offset, linear and quadratic terms of a face's likeness to the few people nearest to it."""
    averages = np.array([group.mean(axis=0) for group in by_person(vectors, people)])
    likeness = np.where(people[:, None] == np.unique(people), -1, vectors @ averages.T)
    target = np.sort(likeness)[:, -NEIGHBOURS:].mean(axis=1)

    mean = averages.mean(axis=0)
    centred = vectors - mean
    axes = np.linalg.eigh(np.cov(averages.T))[1][:, -CROWDING_AXES:]
    axes /= (centred @ axes).std()
    along = centred @ axes
    rows, columns = np.triu_indices(CROWDING_AXES)
    gain = 2 / centred.std()
    features = np.hstack([gain * centred, along[:, rows] * along[:, columns]])
    spread = features - features.mean(axis=0)
    weights = np.linalg.solve(spread.T @ spread + CROWDING_RIDGE * np.eye(spread.shape[1]), spread.T @ target)

    products = np.zeros((CROWDING_AXES, CROWDING_AXES))
    products[rows, columns] = weights[len(mean) :]
    quadratic = axes @ (products + products.T) @ axes.T / 2
    linear = gain * weights[: len(mean)] - 2 * quadratic @ mean
    fitted = np.sum((linear + vectors @ quadratic) * vectors, axis=1)
    low, high = np.percentile(fitted, CROWDING_PERCENTILES)
    return high - low, -low, linear, quadratic


def fit_correction(embeddings, people, ordinary, conditions, tuning):
    projection = fit_projection(embeddings, people, conditions, tuning)
    vectors = projection(embeddings)
    _, strangers = split_pairs(vectors @ vectors.T, people)
    commonness = fit_commonness(ordinary, conditions, projection, strangers, tuning)
    return Correction(projection, commonness)


def in_every_precision(recipe, build, ranges):
    """They take turns by picture, or commonness would be read from one precision's rounding errors."""
    embedders = [recipe.embedder(build, precision, ranges) for precision in sorted(supported_precisions())]
    views = 1 + recipe.mirrored
    networks = cycle([each.network for each in embedders for _ in range(views)])
    return replace(embedders[0], network=lambda pixels: next(networks)(pixels))


def embed_painted(detector, embedder, condition, portraits, clean):
    """The (painted, clean) embeddings of those portraits whose face is still found."""
    pairs = []
    for portrait, before in zip(portraits, clean, strict=True):
        photo = Photo(condition.sample(*portrait))
        with suppress(SampleError):
            pairs.append((embedder.describe(photo, find_one(detector, photo, "center").landmarks), before))
    return np.array(pairs).reshape(-1, 2, embedder.dimensions).swapaxes(0, 1)


def embed_conditions(detector, embedder, portraits, clean):
    """The embeddings of the portraits in grey, which is no fault, and of some under each condition."""
    grey, _ = embed_painted(detector, embedder, GREY, portraits, clean)
    conditions = []
    for condition in for_fitting():
        some = np.random.default_rng(condition.seed).choice(len(portraits), PAINTED_PEOPLE, replace=False)
        conditions.append(
            embed_painted(detector, embedder, condition, [portraits[n] for n in some], clean[some])
        )
    return grey, [each for each in conditions if len(each[0]) >= FEWEST_FOUND]


def fit_engine(recipe, items):
    detector, build = recipe.networks()
    plain = recipe.embedder(build, Precision.F32, None)
    photos = [Photo(Sample(Modality.FACE, item.path.read_bytes())) for item in items]
    landmarks = [find_one(detector, photo, "center").landmarks for photo in photos]
    chips = list(map(plain.chip, photos, landmarks))
    embeddings = np.array([plain.embed(chip) for chip in chips])
    people, tuning = impostor_labels(items), TUNING[recipe.name]
    ranges = int8_ranges(recipe.side, build, chips)

    one_each = list({person: n for n, person in enumerate(people)}.values())
    portraits = [(photos[n].level(0), landmarks[n]) for n in one_each]
    mixed = in_every_precision(recipe, build, ranges)
    grey, conditions = embed_conditions(detector, mixed, portraits, embeddings[one_each])
    ordinary = np.vstack([[mixed.embed(chip) for chip in chips], grey])

    correction = fit_correction(embeddings, people, ordinary, conditions, tuning)
    codes = whole(correction(embeddings))
    _, impostors = split_pairs(similarities(codes, codes), people)
    fitted = {
        "fitted_on": f"{len(items)} LFW pictures of {len(set(people))} people who are not in folds 1 and 2",
        "calibration": fit(impostors, tuning.safety).to_json(),
        "int8_ranges": ranges,
    }
    correction.save(FITTED / f"{recipe.name}.npz")
    (FITTED / f"{recipe.name}.json").write_text(json.dumps(fitted) + "\n")
    print(f"{recipe.name}: fitted on {fitted['fitted_on']}")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    training = Faces(options.shared).training()
    for name in options.engine:
        fit_engine(RECIPES[name], training)
