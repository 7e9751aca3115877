"""Why a door decided as it did."""

from typing import Literal

Reason = Literal[
    "granted",
    "replay",
    "locked",
    "not_live",
    "liveness_required",
    "card_required",
    "sample_required",
    "bad_sample",
    "unknown_card",
    "no_match",
    "throttled",
    "suspended",
    "not_yet_valid",
    "expired",
    "no_access",
    "outside_schedule",
    "no_card",
    "too_slow",
    "fault",
]
