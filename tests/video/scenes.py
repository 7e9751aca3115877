"""Made-up video of a doorway: still photos that move over a background, with a sensor's noise."""

import cv2
import numpy as np

from biokeep.video.source import Frame
from support.samples import photo

_HEADS = {"collins": np.s_[20:230, 125:325], "hopper": np.s_[60:400, 105:425]}


def head(name, width):
    pixels = cv2.imdecode(np.frombuffer(photo(name), np.uint8), cv2.IMREAD_COLOR)[_HEADS[name]]
    return cv2.resize(pixels, None, fx=width / pixels.shape[1], fy=width / pixels.shape[1])


class Scene:
    def __init__(self, width=640, height=360, rate=10, seed=0):
        rng = np.random.default_rng(seed)
        self.rate, self.size, self._shots = rate, (width, height), []
        wall = cv2.resize(
            rng.integers(60, 190, (6, 10, 1), np.uint8), self.size, interpolation=cv2.INTER_CUBIC
        )
        self._background = np.dstack([wall + 12, wall + 4, wall])
        self._noise = rng.integers(0, 7, (7, height, width, 3), np.uint8)

    def show(self, seconds, *heads, sway=6):
        """Each head is (pixels, x), with x from 0 at the left edge to 1 at the right."""
        self._shots += [(heads, sway)] * round(seconds * self.rate)
        return self

    def pictures(self):
        for number, (heads, sway) in enumerate(self._shots):
            picture = self._background.copy()
            for pixels, x in heads:
                rows, columns = pixels.shape[:2]
                shift = sway * (1 + np.sin(2 * number / self.rate))
                left, top = round(x * (self.size[0] - columns - 2 * sway) + shift), (self.size[1] - rows) // 2
                picture[top : top + rows, left : left + columns] = pixels
            yield cv2.add(picture, self._noise[number % len(self._noise)])

    def frames(self, look=lambda picture: picture):
        return (Frame(n / self.rate, look(picture).view) for n, picture in enumerate(self.pictures()))

    def save(self, path):
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), self.rate, self.size)
        for picture in self.pictures():
            writer.write(picture)
        writer.release()
        return path
