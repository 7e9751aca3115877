"""How far a continuous session is trusted, as frames come and time passes."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal["trusted", "decayed", "ended"]
Ending = Literal["absent", "replaced", "unmatched", "revoked"]

# After this many half-lives without a match, only a new verification helps.
HALF_LIVES = 6
# One stranger in a hundred reaches this score, and the subject nearly always does.
STRANGER_BELOW = 2.0
# One such frame may be a bad picture, so it only takes the trust away.
STRANGERS_TO_END = 2
# Each frame is a guess, so a look-alike gets no more of them than verify would give.
MISSES_TO_END = 10
_REMEMBERED_FRAMES = 1000


@dataclass
class Trust:
    """Times are in seconds."""

    half_life_s: float
    matched_at: float
    ending: Ending | None = None
    _strangers: int = 0
    _misses: int = 0
    _seen: dict[int, None] = field(default_factory=dict, repr=False)

    def level(self, now: float) -> float:
        if self.state(now) == "ended" or self._strangers:
            return 0.0
        return float(0.5 ** (max(now - self.matched_at, 0) / self.half_life_s))

    def state(self, now: float) -> State:
        if self.ending is None and now - self.matched_at > HALF_LIVES * self.half_life_s:
            self.ending = "absent"
        if self.ending:
            return "ended"
        return "decayed" if self._strangers or now - self.matched_at > self.half_life_s else "trusted"

    def observe(self, now: float, template: bytes, score: float, threshold: float) -> None:
        if self.state(now) == "ended":
            return
        if score < threshold:
            self._misses += 1
            self._strangers += score < min(STRANGER_BELOW, threshold)
            if self._strangers >= STRANGERS_TO_END or self._misses >= MISSES_TO_END:
                self.ending = "replaced" if self._strangers >= STRANGERS_TO_END else "unmatched"
        # A frozen camera says nothing about who is there now.
        elif hash(template) not in self._seen:
            self.matched_at, self._strangers, self._misses = now, 0, 0
            self._seen[hash(template)] = None
            if len(self._seen) > _REMEMBERED_FRAMES:
                del self._seen[next(iter(self._seen))]
