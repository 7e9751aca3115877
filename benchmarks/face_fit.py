"""Fits what the face engines ship: int8 ranges, projection and calibration. LFW folds 1 and 2 stay out."""

import json
from dataclasses import asdict, dataclass

import numpy as np
from face_data import Faces, arguments, impostor_labels

from biokeep.engine import Modality, Sample
from biokeep.engine.calibration import fit
from biokeep.engine.face.finder import find_one
from biokeep.engine.face.graph import Graph
from biokeep.engine.face.photo import Photo
from biokeep.engine.face.precision import Precision
from biokeep.engine.face.projection import Projection, unit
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


@dataclass(frozen=True)
class Tuning:
    damping: float
    shrinkage: float
    crowding: float
    safety: float


# More damping ranks LFW better, but only LFW. The safety factors cover ORL, whose people are more alike.
TUNING = {
    "sface": Tuning(damping=0.12, shrinkage=6, crowding=0.4, safety=3.2),
    "builtin": Tuning(damping=0, shrinkage=12, crowding=0.5, safety=9),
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


def fit_projection(embeddings, people, tuning):
    groups = by_person(embeddings, people)
    shared = unit(np.mean([group.mean(axis=0) for group in groups], axis=0))
    within = sum(min(len(group) - 1, MOST_WEIGHT) * np.cov(group.T) for group in groups if len(group) > 1)
    variances, axes = np.linalg.eigh(within)
    matrix = axes * (variances / variances.mean() + tuning.shrinkage) ** -0.5 @ axes.T
    matrix -= tuning.damping * np.outer(shared, shared @ matrix)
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


def fit_engine(recipe, items):
    detector, build = recipe.networks()
    plain = recipe.embedder(build, Precision.F32, None, None)
    photos = (Photo(Sample(Modality.FACE, item.path.read_bytes())) for item in items)
    chips = [plain.chip(photo, find_one(detector, photo, "center").landmarks) for photo in photos]
    embeddings = np.array([plain.embed(chip) for chip in chips])
    people, tuning = impostor_labels(items), TUNING[recipe.name]

    projection = fit_projection(embeddings, people, tuning)
    vectors = whole(projection(embeddings))
    _, impostors = split_pairs(similarities(vectors, vectors), people)
    fitted = {
        "fitted_on": f"{len(items)} LFW pictures of {len(set(people))} people who are not in folds 1 and 2",
        "calibration": fit(impostors, tuning.safety).to_json(),
        "int8_ranges": int8_ranges(recipe.side, build, chips),
    }
    np.savez_compressed(FITTED / f"{recipe.name}.npz", **asdict(projection))
    (FITTED / f"{recipe.name}.json").write_text(json.dumps(fitted) + "\n")
    print(f"{recipe.name}: fitted on {fitted['fitted_on']}")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    training = Faces(options.shared).training()
    for name in options.engine:
        fit_engine(RECIPES[name], training)
