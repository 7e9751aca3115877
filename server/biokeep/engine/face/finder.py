"""Finds faces from coarse to fine, and stops as soon as a smaller face could not change the answer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from biokeep.engine.errors import SampleError
from biokeep.engine.face.geometry import Face, Floats, Frame, MarkedFace, Points, across_of, unmirrored
from biokeep.engine.face.photo import Photo
from biokeep.engine.samples import FaceChoice, Sample
from biorecords.pictures import Pixels

# The largest face is taken when the next has under this share of its area.
RIVAL_AREA = 0.5
# First guesses at a face's size are rough, so the search goes on to faces this much smaller than a rival.
SIZE_DOUBT = 0.75
# A face this likely is looked at again, until a look changes its place, size and tilt less than this.
PLAUSIBLE, SETTLED = 0.4, 0.1
MOST_LOOKS = 4
UPRIGHT_ADVANTAGE = 1.1
MOST_FACES = 100
# Larger pictures are scanned at half size at most, which still finds every face large enough to match.
FULL_SCAN_PIXELS = 1_000_000
LARGEST_TILE = 640
TILE_OVERLAP = 64
BLANK_RANGE = 8

# Given the faces found so far, the size below which no other face matters.
Floor = Callable[[Sequence[MarkedFace]], float]


class Detector(ABC):
    """A quick scan for likely faces, and a close look at each."""

    # `scan` finds faces from this many pixels up to at least twice that.
    smallest: int
    # It finds a face that fills the picture once the picture's shorter side is down to this.
    coarsest_side: int
    # `examine` takes a square of `chip_side` pixels, in which the face has about `chip_face_size`.
    chip_side: int
    chip_face_size: float
    # Confidence that makes a face, and confidence that a face turned on its side never reaches.
    accepted: float
    surely_upright: float
    # True if `examine` puts the landmarks elsewhere on a mirror image.
    lopsided: bool
    # A face is tilted this many times as much as its landmarks say.
    tilt_gain: float
    # Whether a picture with no upright face is tried the other three ways up.
    sideways = True

    @abstractmethod
    def scan(self, pixels: Pixels) -> list[Face]: ...

    @abstractmethod
    def examine(self, chip: Pixels) -> MarkedFace: ...

    def warm(self) -> None:
        chip = np.zeros((self.chip_side, self.chip_side, 3), np.uint8)
        self.scan(np.tile(chip, (2, 2, 1)))
        self.examine(chip)


def find_all(detector: Detector, photo: Photo) -> list[MarkedFace]:
    """The `MOST_FACES` largest faces, largest first."""
    return _Search(detector, photo, lambda faces: 0).run()


def find_upright(detector: Detector, photo: Photo, smallest: float) -> list[MarkedFace]:
    """For video, which is known to stand upright. Smaller faces than `smallest` are not looked for."""
    return _Search(detector, photo, lambda faces: smallest).upright()


def follow(detector: Detector, photo: Photo, face: Face) -> MarkedFace | None:
    """The face near where it was a moment ago."""
    return _Search(detector, photo, lambda faces: 0).near(face)


def find_one(detector: Detector, photo: Photo, choice: FaceChoice | None) -> MarkedFace:
    """The face that the picture is of."""

    def floor(faces: Sequence[MarkedFace]) -> float:
        if choice == "center":
            faces = [face for face in faces if face.covers(photo.centre)]
        return max((face.size for face in faces), default=0) * math.sqrt(RIVAL_AREA) * SIZE_DOUBT

    faces = _Search(detector, photo, floor).run()
    if not faces:
        raise _no_face(photo)
    face = choose(faces, photo, choice)
    if face is None:
        raise SampleError(
            "several_faces",
            "the picture shows several faces of similar size; send one face, "
            "or set face_choice to center or largest",
            boxes=[face.box(photo.width, photo.height) for face in faces],
        )
    return face


def landmarks_in(detector: Detector, photo: Photo, sample: Sample) -> Points:
    if sample.landmarks:
        return np.array(sample.landmarks, np.complex128)
    return find_one(detector, photo, sample.face_choice).landmarks


def choose(faces: Sequence[MarkedFace], photo: Photo, choice: FaceChoice | None) -> MarkedFace | None:
    """`faces` come largest first. None means that the picture is ambiguous."""
    if choice == "center":
        return min(faces, key=lambda face: abs(face.centre - photo.centre))
    if choice == "largest" or len(faces) == 1 or faces[1].size ** 2 < RIVAL_AREA * faces[0].size ** 2:
        return faces[0]
    return None


def _no_face(photo: Photo) -> SampleError:
    reduced = photo.level(max(min(photo.width, photo.height) // 256, 1).bit_length() - 1)
    if np.ptp(reduced, axis=(0, 1)).max() < BLANK_RANGE:
        return SampleError("blank_picture", "the picture is blank; check the camera and the light")
    return SampleError("no_face", "no face was found in the picture")


class _Search:
    def __init__(self, detector: Detector, photo: Photo, floor: Floor) -> None:
        self._detector = detector
        self._photo = photo
        self._floor = floor
        self._faces: list[MarkedFace] = []

    def run(self) -> list[MarkedFace]:
        self._descend([0])
        if not self._detector.sideways:
            return self._faces
        if not self._faces:
            self._descend([1, 3, 2])
        elif turns := self._faces[0].quarter_turns:
            # An upright scan stumbles on some sideways faces, and would miss their neighbours.
            self._descend([turns])
        return self._faces

    def upright(self) -> list[MarkedFace]:
        self._descend([0])
        return self._faces

    def near(self, guess: Face) -> MarkedFace | None:
        face = self._follow(guess, self._look(guess))
        return face if face.confidence >= self._detector.accepted else None

    def _descend(self, quarter_turns: Sequence[int]) -> None:
        photo, detector = self._photo, self._detector
        finest = int(photo.width * photo.height > FULL_SCAN_PIXELS)
        coarsest = math.ceil(math.log2(min(photo.width, photo.height) / detector.coarsest_side))
        for level in range(max(coarsest, finest), finest - 1, -1):
            guesses = [guess for turns in quarter_turns for guess in self._scan(level, turns)]
            self._confirm(guesses)
            if len(self._faces) >= MOST_FACES or detector.smallest * 2**level <= self._floor(self._faces):
                break

    def _scan(self, level: int, quarter_turns: int) -> Iterator[Face]:
        pixels = self._photo.level(level)
        if min(pixels.shape[:2]) < self._detector.smallest / 2:
            return
        turn, scale = 1j**quarter_turns, 2**level
        for rows in _tiles(pixels.shape[0]):
            for columns in _tiles(pixels.shape[1]):
                tile = pixels[rows, columns]
                upright = _turned(tile, quarter_turns)
                for face in self._detector.scan(upright):
                    in_tile = (face.centre - _middle(upright)) * turn + _middle(tile)
                    centre = (in_tile + complex(columns.start, rows.start)) * scale
                    yield Face(
                        centre, face.width * scale, face.height * scale, face.confidence, face.across * turn
                    )

    def _confirm(self, guesses: list[Face]) -> None:
        guesses.sort(key=lambda guess: -guess.confidence)
        for guess in guesses[: 4 * MOST_FACES]:
            if guess.size < self._floor(self._faces) or self._is_known(guess):
                continue
            face = self._settle(guess)
            if face.confidence >= self._detector.accepted and not self._is_known(face):
                self._faces.append(self._balanced(face) if self._detector.lopsided else face)
        self._faces.sort(key=lambda face: -face.size)
        del self._faces[MOST_FACES:]

    def _settle(self, guess: Face) -> MarkedFace:
        """Detectors also answer to faces that lie on their side or upside down, with useless landmarks."""
        first = self._look(guess)
        face = self._follow(guess, first)
        if face.confidence < self._detector.surely_upright:
            turned = [replace(first, across=guess.across * 1j**n) for n in (1, 2, 3)]
            looks = [(each, self._look(each)) for each in turned]
            rival = self._follow(*max(looks, key=lambda look: look[1].confidence))
            if _doubt(rival) * UPRIGHT_ADVANTAGE < _doubt(face):
                return rival
        return face

    def _follow(self, guess: Face, seen: MarkedFace) -> MarkedFace:
        for _ in range(MOST_LOOKS - 1):
            if seen.confidence <= PLAUSIBLE or not _moved(guess, seen):
                break
            guess, seen = seen, self._look(seen)
        return seen

    def _is_known(self, guess: Face) -> bool:
        return any(guess.is_same_as(face) for face in self._faces)

    def _look(self, guess: Face) -> MarkedFace:
        """Examine the face upright and at one size, so that its landmarks depend on neither."""
        frame, chip = self._chip(guess)
        seen, scale = self._detector.examine(chip), abs(frame.step)
        return MarkedFace(
            frame.step * seen.centre + frame.origin,
            seen.width * scale,
            seen.height * scale,
            seen.confidence,
            guess.across * across_of(seen.landmarks) ** self._detector.tilt_gain,
            landmarks=frame.to_picture(seen.landmarks),
        )

    def _balanced(self, face: MarkedFace) -> MarkedFace:
        """Average the landmarks with those of the mirror image, which saves about one miss in ten."""
        frame, chip = self._chip(face)
        seen = self._detector.examine(np.asarray(cv2.flip(chip, 1)))
        landmarks = (face.landmarks + frame.to_picture(unmirrored(seen.landmarks, len(chip)))) / 2
        return replace(face, landmarks=landmarks) if seen.confidence > PLAUSIBLE else face

    def _chip(self, face: Face) -> tuple[Frame, Pixels]:
        side = self._detector.chip_side
        step = face.across * face.size / self._detector.chip_face_size
        frame = Frame(step, face.centre - step * complex(side, side) / 2)
        return frame, self._photo.cut(frame, side, side)


def _moved(guess: Face, seen: Face) -> bool:
    return abs(seen.across * seen.size / (guess.across * guess.size) - 1) > SETTLED or (
        abs(seen.centre - guess.centre) > SETTLED * guess.size
    )


def _doubt(face: Face) -> float:
    return 1 - face.confidence


def _tiles(length: int) -> list[slice]:
    """Tiles are all of one size, because a network is slow on each size that it has not seen."""
    count = max(math.ceil((length - TILE_OVERLAP) / (LARGEST_TILE - TILE_OVERLAP)), 1)
    side = math.ceil((length - TILE_OVERLAP) / count) + TILE_OVERLAP
    return [slice(start, start + side) for start in np.linspace(0, length - side, count, dtype=int).tolist()]


def _turned(pixels: Pixels, quarter_turns: int) -> Pixels:
    codes = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
    return np.asarray(cv2.rotate(pixels, codes[quarter_turns])) if quarter_turns else pixels


def _middle(pixels: Pixels) -> complex:
    return complex(pixels.shape[1], pixels.shape[0]) / 2


def padded_to(pixels: Pixels, multiple: int) -> Pixels:
    """Each new size costs a network milliseconds and a megabyte, so it is shown only a few."""
    below, beside = (-side % multiple for side in pixels.shape[:2])
    return np.asarray(cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_CONSTANT))


def strongest(boxes: Floats, confidences: Floats, overlap: float) -> list[int]:
    """Non-maximum suppression. Each box is centre x, centre y, width, height."""
    corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])
    return list(cv2.dnn.NMSBoxes(corners.tolist(), confidences.tolist(), 0, overlap))
