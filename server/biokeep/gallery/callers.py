"""Who is asking, and what they may do."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import Field

from biokeep.errors import ForbiddenError
from biokeep.gallery.values import GalleryName, Model, Moment, Name
from biokeep.store.replies import Attempt


class Role(StrEnum):
    """Each role can do what those before it can."""

    DEVICE = "device"
    OPERATOR = "operator"
    ADMIN = "admin"


_RANK = {role: rank for rank, role in enumerate(Role)}


class Rights(Model):
    role: Role
    galleries: list[GalleryName] | None = Field(None, min_length=1, max_length=100)
    """The only galleries that the key reaches. Null means all."""
    door: Name | None = Field(None, examples=[None])
    """The door that a device key may ask for decisions. The key then reaches only that door's gallery."""
    identify: bool = True
    """Whether the key may search a whole gallery."""
    expires_at: Moment | None = None


@dataclass(frozen=True)
class Caller:
    """`actor` is what the audit log calls it; `attempt` is set for a request with an Idempotency-Key."""

    actor: str
    rights: Rights
    attempt: Attempt | None = None

    @property
    def is_device(self) -> bool:
        return self.rights.role is Role.DEVICE

    def reaches(self, gallery: str) -> bool:
        return self.rights.galleries is None or gallery in self.rights.galleries

    def require(self, role: Role) -> None:
        if _RANK[self.rights.role] < _RANK[role]:
            raise ForbiddenError("forbidden", f"this needs the role {role}; the key has {self.rights.role}")

    def require_identify(self, remedy: str = "") -> None:
        if not self.rights.identify:
            raise ForbiddenError("forbidden", f"this key may verify, but not identify{remedy}")

    def require_threshold(self, threshold: float | None) -> None:
        if self.is_device and threshold is not None:
            raise ForbiddenError("forbidden", "a device key cannot set a threshold")

    def require_gallery(self, gallery: str) -> None:
        if not self.reaches(gallery):
            raise ForbiddenError("forbidden", "the key is limited to other galleries")

    def require_door(self, door: str) -> None:
        if self.is_device and self.rights.door != door:
            raise ForbiddenError("forbidden", "a device key must be made for this door, with `door`")

    def require_all_galleries(self) -> None:
        if self.rights.galleries is not None:
            raise ForbiddenError("forbidden", "this needs a key that is not limited to some galleries")


COMMAND_LINE = Caller("command line", Rights(role=Role.ADMIN))
HOUSEKEEPING = Caller("housekeeping", Rights(role=Role.ADMIN))
