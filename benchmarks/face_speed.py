"""CPU time from the bytes of a picture to its template, on one thread, taking turns with the peer."""

import statistics
import time

import cv2
import numpy as np
from face_data import Faces, arguments
from face_peers import PEERS

from biokeep.engine import SampleError
from biokeep.engine.face.precision import Precision
from biokeep.engine.face.standard import RECIPES

# The picture's width and height, the side of the LFW photo set into it, and how many to time.
SCENES = {
    "1920x1080, at a door": (1920, 1080, 750, 20),
    "1920x1080, far away": (1920, 1080, 160, 20),
    "12 megapixels, close": (4032, 3024, 2500, 5),
    "48 megapixels, far away": (8064, 6048, 250, 3),
}
# The peers scan every pixel, which takes minutes and gigabytes on the largest pictures.
MOST_PEER_PIXELS = 13_000_000


def scene(item, width, height, side, random):
    """A photo set at random into a background with detail at every scale."""
    picture = np.full((height, width, 3), 128, np.uint8)
    for cells in (4, 16, 64, 256):
        layer = cv2.resize(random.integers(0, 256, (cells, cells, 3), np.uint8), (width, height))
        picture = cv2.addWeighted(picture, 1 - 1 / cells**0.4, layer, 1 / cells**0.4, 0)
    top, left = random.integers(0, (height - side, width - side))
    photo = cv2.resize(cv2.imread(str(item.path)), (side, side), interpolation=cv2.INTER_CUBIC)
    picture[top : top + side, left : left + side] = photo
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def race(label, pictures, runners):
    times = {name: [] for name in runners}
    for picture in pictures[:1] + pictures:
        for name, run in runners.items():
            start = time.process_time()
            run(picture)
            times[name].append(1000 * (time.process_time() - start))
    ours, *theirs = medians = [statistics.median(spent[1:]) for spent in times.values()]
    figures = ", ".join(f"{name} {median:.1f} ms" for name, median in zip(times, medians, strict=True))
    print(f"{label}: {figures}" + "".join(f" ({each / ours:.1f}x)" for each in theirs), flush=True)


def report(name, faces, precision):
    engine, peer = RECIPES[name].engine(precision), PEERS[name]()
    random = np.random.default_rng(0)
    items = faces.items("lfw")[::45]

    def ours(choice):
        return {name: lambda picture: engine.extract(picture, face_choice=choice)}

    def refuse(picture):
        try:
            engine.extract(picture)
        except SampleError:
            return
        raise AssertionError("a face was found in an empty scene")

    theirs = {peer.name: peer.extract}
    race("250x250", [item.path.read_bytes() for item in items], ours("center") | theirs)
    race("92x112", [item.path.read_bytes() for item in faces.items("orl")[::10]], ours("center") | theirs)
    for label, (width, height, side, count) in SCENES.items():
        pictures = [scene(item, width, height, side, random) for item in items[:count]]
        race(label, pictures, ours("largest") | (theirs if width * height <= MOST_PEER_PIXELS else {}))
    race("1920x1080, nobody", [scene(items[0], 1920, 1080, 1, random)] * 3, {name: refuse} | theirs)
    race("48 megapixels, nobody", [scene(items[0], 8064, 6048, 1, random)], {name: refuse})


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--precision", type=Precision, choices=Precision)
    options = parser.parse_args()
    for name in options.engine:
        report(name, Faces(options.shared), options.precision)
