"""What `biokeep watch` costs on 720p video, beside decoding and OpenCV's YuNet. Needs PYTHONPATH=tests."""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import cv2

from biokeep import engine as engines
from biokeep.engine.face import files
from biokeep.video.source import frames
from biokeep.video.watcher import Watcher
from video.scenes import Scene, head

ROUNDS, PEER_FRAMES = 3, 10


def scenes() -> dict[str, Scene]:
    def new() -> Scene:
        return Scene(1280, 720, rate=25)

    ada, grace = head("collins", 300), head("hopper", 300)
    clutter = cv2.resize(ada[:50], (500, 600))
    return {
        "idle": new().show(20),
        "a face in view": new().show(8, (ada, 0.4), sway=60),
        "one after another": new().show(2, (ada, 0.4)).show(2, (grace, 0.6)).show(2, (ada, 0.3)),
        "motion, no face": new().show(6, (clutter, 0.5), sway=200),
    }


def timed(work) -> tuple[float, object]:
    started = time.process_time()
    result = work()
    return 1000 * (time.process_time() - started), result


def peer_ms(path: Path) -> float:
    """The usual loop: the detector on every whole frame."""
    pictures = [frame.pixels() for _, frame in zip(range(PEER_FRAMES), frames(str(path)), strict=False)]
    detector = cv2.FaceDetectorYN.create(str(files.YUNET.find()), "", pictures[0].shape[1::-1])
    return statistics.median(
        timed(lambda picture=picture: detector.detect(picture))[0] for picture in pictures
    )


def measure(name: str, path: Path, engine_name: str) -> None:
    """`live` converts every frame to BGR, as the reader of a camera does."""
    engine = engines.load(engine_name)
    engine.warm()

    def live():
        return (frame._replace(pixels=frame.pixels().view) for frame in frames(str(path)))

    contestants = {
        "decode": lambda: sum(1 for _ in live()),
        "live": lambda: len(list(Watcher(engine).approaches(live()))),
        "file": lambda: len(list(Watcher(engine).approaches(frames(str(path))))),
    }
    rounds = [[timed(work) for work in contestants.values()] for _ in range(ROUNDS)]
    (_, count), (_, approaches), _ = rounds[0]
    decode, watch, recorded = (statistics.median(each[n][0] for each in rounds) / count for n in range(3))
    print(
        f"{name:18} {engine_name:8} ms: decode {decode:.2f}, live {watch:.2f} ({watch / decode:.2f}x, "
        f"{1000 / watch:.0f} a second), file {recorded:.2f} ({recorded / decode:.2f}x), "
        f"OpenCV {decode + peer_ms(path):.0f}; {approaches} approaches"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, help="your own recordings, in place of made-up ones")
    parser.add_argument("--engine", nargs="+", choices=["sface", "builtin"], default=["sface", "builtin"])
    options = parser.parse_args()
    os.environ.setdefault("BIOKEEP_MODELS", "../shared/models")
    with tempfile.TemporaryDirectory() as folder:
        videos = {path.name: path for path in options.videos} or {
            name: scene.save(Path(folder, f"{name}.mp4")) for name, scene in scenes().items()
        }
        for name, path in videos.items():
            for engine_name in options.engine:
                measure(name, path, engine_name)


if __name__ == "__main__":
    main()
