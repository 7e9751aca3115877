"""One face over time, and its best pictures."""

from dataclasses import dataclass, field

from biokeep.engine.face import FaceTemplate
from biokeep.engine.face.geometry import MarkedFace
from biorecords.pictures import Pixels

SHOTS = 3
GOOD_QUALITY = 70
# Good pictures are sent after the shorter time, and any usable ones after the longer.
SHORTEST_S, LONGEST_S = 0.3, 1.2
# An older picture may be of someone who has since stepped away.
FRESH_S = 2.0


@dataclass(frozen=True)
class Shot:
    seconds: float
    quality: int
    # RGB, with the face in the middle.
    pixels: Pixels = field(repr=False)
    template: FaceTemplate = field(repr=False)


@dataclass(eq=False)
class Track:
    face: MarkedFace
    seen_at: float
    in_view: bool = True
    shots: list[Shot] = field(default_factory=list)
    first_shot_at: float = 0.0
    # Once the pictures are sent: whose they were, when that was last checked, and how often it has failed.
    sent: FaceTemplate | None = None
    checked_at: float = 0.0
    doubts: int = 0

    def wants(self, quality: int, seconds: float) -> bool:
        self.shots = [shot for shot in self.shots if seconds - shot.seconds <= FRESH_S]
        return len(self.shots) < SHOTS or quality > self.shots[-1].quality

    def keep(self, shot: Shot) -> None:
        if not self.shots:
            self.first_shot_at = shot.seconds
        self.shots = sorted([*self.shots, shot], key=lambda each: -each.quality)[:SHOTS]

    def is_ready(self, seconds: float) -> bool:
        good = len(self.shots) == SHOTS and self.shots[0].quality >= GOOD_QUALITY
        return bool(self.shots) and seconds - self.first_shot_at >= (SHORTEST_S if good else LONGEST_S)
