"""The code tables that the finger formats share."""

from collections.abc import Iterable, Mapping

from biorecords.binary.rules import Codes, Rule, Within
from biorecords.findings import Severity
from biorecords.model.base import QUALITY_FAILED, QUALITY_NOT_REPORTED, Quality
from biorecords.model.codes import FingerTechnology, Impression, Position

FINGERS = range(11)
SLAPS = range(13, 16)
PALMS = range(20, 37)
GROUPS = range(40, 51)
OLD_CONTACTLESS = {9: Impression.CONTACTLESS_PLAIN}

_SIMILAR_IMPRESSIONS = {
    Impression.LATENT_PALM_TRACING: Impression.LATENT_TRACING,
    Impression.LATENT_PALM_PHOTO: Impression.LATENT_PHOTO,
    Impression.LATENT_PALM_LIFT: Impression.LATENT_LIFT,
    Impression.LATENT_PALM: Impression.LATENT,
    Impression.LATENT_TRACING: Impression.LATENT,
    Impression.LATENT_PHOTO: Impression.LATENT,
    Impression.LATENT_LIFT: Impression.LATENT,
    Impression.LATENT: Impression.NONLIVE_PLAIN,
    Impression.NONLIVE_PALM: Impression.NONLIVE_PLAIN,
    Impression.NONLIVE_ROLLED: Impression.LIVE_ROLLED,
    Impression.VERTICAL_ROLL: Impression.LIVE_ROLLED,
    Impression.OPTICAL_ROLLED: Impression.LIVE_ROLLED,
    Impression.NONOPTICAL_ROLLED: Impression.LIVE_ROLLED,
    Impression.CONTACTLESS_ROLLED: Impression.LIVE_ROLLED,
    Impression.NONOPTICAL_CONTACTLESS_PLAIN: Impression.CONTACTLESS_PLAIN,
    Impression.NONOPTICAL_CONTACTLESS_ROLLED: Impression.CONTACTLESS_ROLLED,
    Impression.MOVING_CONTACTLESS_PLAIN: Impression.CONTACTLESS_PLAIN,
    Impression.MOVING_CONTACTLESS_ROLLED: Impression.CONTACTLESS_ROLLED,
}

TECHNOLOGIES = Codes(FingerTechnology, range(21))
DEVICE_ID = Within(range(1 << 12), otherwise=0)


def positions(*allowed: Iterable[int], severity: Severity = Severity.ERROR) -> Codes:
    return Codes(Position, *allowed, borrow=True, severity=severity)


def impressions(
    *allowed: Iterable[int], renumbered: Mapping[int, int] | None = None, severity: Severity = Severity.ERROR
) -> Codes:
    return Codes(
        Impression,
        *allowed,
        renumbered=renumbered,
        similar=_SIMILAR_IMPRESSIONS,
        borrow=True,
        severity=severity,
    )


class OneQuality(Rule):
    """The older editions' single quality byte, as a list of quality blocks."""

    def __init__(self, *, has_unknown: bool) -> None:
        self.has_unknown = has_unknown
        self.expected = "0..100, 254 or 255" if has_unknown else "0..100"
        self.decode = lambda score: [] if has_unknown and score == QUALITY_NOT_REPORTED else [Quality(score)]

    def encode(self, value: list[Quality]) -> int:
        return best_quality(value, QUALITY_NOT_REPORTED if self.has_unknown else 0).score

    def allows(self, value: list[Quality]) -> bool:
        score = best_quality(value, 0).score
        return score <= 100 or (self.has_unknown and score == QUALITY_FAILED)

    def nearest(self, value: list[Quality]) -> list[Quality]:
        return []


def best_quality(blocks: list[Quality], otherwise: int) -> Quality:
    """The first usable block, else the first one."""
    return min(blocks, key=lambda block: block.score > 100, default=Quality(otherwise))
