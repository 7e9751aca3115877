"""Whether a matched sample is worth learning, and safe to learn: for the service and the evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass

from biokeep.gallery.policy import Settings

# Against an enrolled template, a sample must beat the verify threshold by this.
UPDATE_MARGIN = 2.0
# It must also beat every other subject by this.
RIVAL_MARGIN = 2.0
MIN_QUALITY = 30
# A sample that a held template matches this well, or whose light one shares this closely, adds little.
FAMILIAR_SCORE = 9.0
FAMILIAR_LIGHT = 0.95


@dataclass(frozen=True)
class Offer:
    """A sample's scores against its subject: `enrolled` is charged for the templates tried, `nearest` is not.

    `vouched` means that another modality of the same attempt was confident. `lights` is how alike its
    light is to each held template's, where that is the test.
    """

    enrolled: float
    nearest: float
    quality: int
    vouched: bool = False
    lights: Sequence[float] | None = None


def is_confident(enrolled_score: float, verify_threshold: float) -> bool:
    return enrolled_score >= verify_threshold + UPDATE_MARGIN


def is_safe(offer: Offer, settings: Settings, verify_threshold: float) -> bool:
    trusted = is_confident(offer.enrolled, verify_threshold) or (
        settings.co_update and offer.vouched and offer.enrolled >= verify_threshold
    )
    return trusted and offer.quality >= MIN_QUALITY


def is_wanted(offer: Offer, settings: Settings, verify_threshold: float) -> bool:
    if settings.self_update == "off" or not is_safe(offer, settings, verify_threshold):
        return False
    if settings.self_update == "plain":
        return True
    if offer.lights is None:
        return offer.nearest < FAMILIAR_SCORE
    return max(offer.lights, default=0) < FAMILIAR_LIGHT


def is_distinct(offer: Offer, rival_score: float, identify_threshold: float) -> bool:
    """`rival_score` is the best of any other subject."""
    return rival_score < identify_threshold and offer.enrolled - rival_score >= RIVAL_MARGIN
