"""Follows the faces in a video, and says when someone has come to the door."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from biokeep.engine.face import FaceEngine, FaceTemplate, finder, quality
from biokeep.engine.face.geometry import MarkedFace
from biokeep.engine.face.measures import measure
from biokeep.engine.face.photo import Photo
from biokeep.engine.samples import FaceChoice
from biokeep.video.proposals import Proposals, Region, square_about
from biokeep.video.source import Frame
from biokeep.video.track import Shot, Track
from biorecords import pictures
from biorecords.pictures import Pixels

# Frames closer together than this show nothing new.
STEP_S = 0.1
# A face that is hidden for less than this is on the same approach.
GONE_S = 2.0
NEAR_EYE_DISTANCE = 28
MOST_TRACKS = 8
# A tracker slides from one head to another, so the person is checked too. Half of all strangers score 0.3.
CHECK_S, SAME_PERSON, DOUBTS = 0.4, 2.0, 3
# In face sizes from its centre.
SHOT_REACH = 1.1
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_log = logging.getLogger("biokeep.video")


@dataclass(frozen=True)
class Approach:
    """JPEG pictures of one person, best first, each with the face in its middle."""

    seconds: float
    pictures: list[bytes] = field(repr=False)


class Watcher:
    """`eye_distance` is in pixels; a smaller face is passing by. `rotate` turns frames clockwise."""

    def __init__(
        self,
        engine: FaceEngine,
        eye_distance: int = NEAR_EYE_DISTANCE,
        face_choice: FaceChoice | None = None,
        rotate: int = 0,
    ) -> None:
        self._engine, self._eye_distance = engine, eye_distance
        self._face_choice, self._rotate = face_choice, rotate
        # A face is about 2.5 eye distances across, and a rival may have 0.7 of its size.
        self._smallest_face = 1.5 * eye_distance
        self._tracks: list[Track] = []
        self._crowded = False

    def approaches(self, frames: Iterable[Frame]) -> Iterator[Approach]:
        looked_at, shape = -math.inf, None
        for frame in frames:
            if frame.seconds - looked_at < STEP_S:
                continue
            pixels = frame.pixels()
            pixels = np.asarray(cv2.rotate(pixels, _TURNS[self._rotate])) if self._rotate else pixels
            if pixels.shape != shape or frame.seconds - looked_at > GONE_S:
                proposals, shape = Proposals(pixels), pixels.shape
                # Nobody is known to have left while there was no picture.
                for track in self._tracks:
                    track.seen_at, track.shots = frame.seconds, []
            looked_at = frame.seconds
            if approach := self._step(pixels, proposals, looked_at):
                yield approach
        for track in self._tracks:
            if track.in_view and track.shots and (approach := self._send(track, looked_at)):
                yield approach

    def _step(self, pixels: Pixels, proposals: Proposals, seconds: float) -> Approach | None:
        self._tracks = [track for track in self._tracks if seconds - track.seen_at <= GONE_S]
        photo = _photo(pixels) if self._tracks else None
        if photo:
            self._follow(photo, proposals, seconds)
        if region := proposals.region(pixels, seconds, self._faces()):
            self._search(pixels, region, seconds)
        if not self._faces():
            return None
        photo = photo or _photo(pixels)
        track = self._at_the_door(photo)
        if track is None:
            return None
        self._consider(track, photo, seconds)
        return self._send(track, seconds) if track.is_ready(seconds) else None

    def _faces(self) -> list[MarkedFace]:
        return sorted((track.face for track in self._tracks if track.in_view), key=lambda face: -face.size)

    def _follow(self, photo: Photo, proposals: Proposals, seconds: float) -> None:
        taken: list[MarkedFace] = []
        for track in self._tracks:
            face = finder.follow(self._engine.detector, photo, track.face)
            track.in_view = face is not None and not any(map(face.is_same_as, taken))
            if face and track.in_view:
                track.face, track.seen_at = face, seconds
                taken.append(face)
            else:
                proposals.revisit(track.face)

    def _search(self, pixels: Pixels, region: Region, seconds: float) -> None:
        corner = complex(region[1].start, region[0].start)
        for found in finder.find_upright(self._engine.detector, _photo(pixels[region]), self._smallest_face):
            face = replace(found, centre=found.centre + corner, landmarks=found.landmarks + corner)
            if any(map(face.is_same_as, self._faces())):
                continue
            lost = [track for track in self._tracks if not track.in_view]
            if track := min(lost, key=lambda track: abs(track.face.centre - face.centre), default=None):
                track.face, track.seen_at, track.in_view = face, seconds, True
            else:
                self._tracks.append(Track(face, seconds))
        self._tracks = sorted(self._tracks, key=lambda track: -track.face.size)[:MOST_TRACKS]

    def _at_the_door(self, photo: Photo) -> Track | None:
        """The door must not open for a stranger because someone behind them is known."""
        chosen = finder.choose(self._faces(), photo, self._face_choice)
        if chosen is None and not self._crowded:
            _log.info("Several faces of like size; waiting for one to come closer")
        self._crowded = chosen is None
        for track in self._tracks:
            if track.in_view and track.face is not chosen:
                track.shots = []
        return next((track for track in self._tracks if track.face is chosen), None)

    def _consider(self, track: Track, photo: Photo, seconds: float) -> None:
        answered = track.sent if track.doubts < DOUBTS else None
        if answered and seconds - track.checked_at < CHECK_S:
            return
        measures = measure(photo, track.face.landmarks)
        rated = quality.overall(measures)
        wanted = track.wants(rated.score, seconds)
        if not (wanted and rated.usable and measures.eye_distance_px >= self._eye_distance):
            return
        template = self._engine.template_at(photo, track.face.landmarks)
        if answered:
            track.checked_at = seconds
            track.doubts = 0 if self._is_same(template, answered) else track.doubts + 1
            return
        # The server takes the best of the pictures, so they must all be of the person who is here now.
        track.shots = [shot for shot in track.shots if self._is_same(template, shot.template)]
        crop = photo.level(0)[square_about(track.face.centre, SHOT_REACH * track.face.size)]
        track.keep(Shot(seconds, rated.score, crop.copy(), template))

    def _is_same(self, a: FaceTemplate, b: FaceTemplate) -> bool:
        return self._engine.compare(a, b) >= SAME_PERSON

    def _send(self, track: Track, seconds: float) -> Approach | None:
        """None if this person has had their decision, on this track or on one that has lost them."""
        shots, track.shots = track.shots, []
        person = self._engine.merge([shot.template for shot in shots])
        earlier = [each for each in self._tracks if each.sent and self._is_same(person, each.sent)]
        for each in earlier:
            each.sent = None
        track.sent, track.checked_at, track.doubts = person, seconds, 0
        if earlier:
            return None
        encoded = (pictures.encode(shot.pixels, pictures.PictureCodec.JPEG) for shot in shots)
        return Approach(seconds, list(dict.fromkeys(encoded)))


def _photo(pixels: Pixels) -> Photo:
    return Photo(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8))
