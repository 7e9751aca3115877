"""Granting or denying. Samples are matched first; rights are judged after, under the write lock."""

import hashlib
import logging
import time
from dataclasses import dataclass, field
from functools import partial

from pydantic import Field

from biokeep import clock
from biokeep.access import events, output_settings, recognition, schedules
from biokeep.access.doors import EVERYONE, Door, door_in
from biokeep.access.reasons import Reason
from biokeep.access.signals import bell, deciding
from biokeep.engine import SampleError
from biokeep.errors import BiokeepError, InvalidError, TooLargeError, UnavailableError
from biokeep.gallery import learning, matching
from biokeep.gallery.callers import Caller
from biokeep.gallery.cards import Card, CardNumber
from biokeep.gallery.matching import Outcome
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, extract
from biokeep.gallery.profiles import Access
from biokeep.gallery.service import Service, answered, gallery_in, refuse_retry
from biokeep.gallery.throttle import too_many_failures
from biokeep.gallery.uploads import FILE_FIELDS, Uploads
from biokeep.gallery.values import Model, omitted
from biokeep.store import audit, cards, doors, subjects
from biokeep.store.audit import Action
from biokeep.store.errors import DamagedDataError
from biokeep.store.session import Transaction, report_damage
from biokeep.store.subjects import USE_PRECISION_MS, Subject

# By then the person may have left, and the door would open for nobody.
MAX_DECISION_S = 10
_DIGEST_BYTES = 16
_log = logging.getLogger("biokeep.access")


class DecideRequest(Uploads):
    card: CardNumber | None = Field(None, examples=[None])
    """The card that was shown, as `FACILITY:NUMBER`. The samples must then be its holder's."""
    live: bool | None = None
    """The reader's own liveness verdict. False always denies."""


class Decision(Model):
    """A device key gets no `score` or `threshold`, and `subject` only with a grant."""

    granted: bool
    reason: Reason
    event: int
    subject: str | None = omitted()
    detail: str | None = omitted()
    score: float | None = omitted()
    threshold: float | None = omitted()


@dataclass
class _Findings:
    """What the samples showed. Without a `denial`, `outcome` is a match."""

    started: float = field(default_factory=time.monotonic)
    files: list[bytes] = field(default_factory=list, repr=False)
    gallery: Gallery | None = None
    probes: list[Probe] = field(default_factory=list)
    outcome: Outcome | None = None
    denial: Reason | None = None
    detail: str | None = None


def decide(service: Service, caller: Caller, door_name: str, request: DecideRequest) -> Decision:
    found = _Findings(files=[upload.data for name in FILE_FIELDS for upload in getattr(request, name)])
    found.files += request.depth
    with service.store.read() as session:
        door = door_in(session, caller, door_name)
    if not request.card:
        caller.require_identify(", so it must send `card`")
    if not (request.card or found.files):
        raise InvalidError("no_sample", "send at least one `face`, `finger` or `record`")
    with deciding.at(door.name):
        try:
            found.denial = _refusal(door, request) or _examine(service, caller, door, request, found)
        except Exception as error:
            found.denial, found.detail = _fault(error)
        digests = {_digest(service, file) for file in found.files}
        decision = service.store.write_shared(partial(_conclude, caller, door, request, found, digests))
    bell.ring()
    if decision.granted and found.gallery and found.outcome and found.outcome.subject:
        learning.offer(service, caller, found.gallery, found.outcome.subject, found.probes)
    return decision


def _digest(service: Service, file: bytes) -> bytes:
    return service.store.keys.lookup("seen", hashlib.sha256(file).hexdigest())[:_DIGEST_BYTES]


def _refusal(door: Door, request: DecideRequest) -> Reason | None:
    """What can be denied without looking at a sample."""
    if door.settings.locked:
        return "locked"
    if request.live is False:
        return "not_live"
    if door.settings.require_liveness and not request.live:
        return "liveness_required"
    if door.settings.policy == "card_and_biometric" and request.card is None:
        return "card_required"
    return None


def _examine(
    service: Service, caller: Caller, door: Door, request: DecideRequest, found: _Findings
) -> Reason | None:
    if door.gallery is None:
        raise UnavailableError("gallery_not_found", "the door's gallery has been erased")
    received = recognition.usable(door.settings.policy, request.receive()) if found.files else None
    if received is None:
        return "sample_required"
    # A picture is the same sample in whatever record it is wrapped.
    found.files += [sample.picture for sample in received.samples if sample.picture and sample.record]
    with service.store.read() as session:
        gallery = gallery_in(session, caller, door.gallery)
        holder = cards.holder(session, gallery.id, request.card.model_dump()) if request.card else None
    if request.card and holder is None:
        return "unknown_card"
    found.gallery, found.probes = gallery, extract(service, gallery, received)
    name = holder.name if holder else None
    found.outcome = recognition.recognise(service, gallery, door.settings.policy, found.probes, name)
    failed = not recognition.is_match(found.outcome)
    # The buckets are those of verify and identify, so that a door gives a key no more guesses.
    if holder:
        wait_s = matching.count_claim(service, caller, gallery, holder.name, failed=failed)
    else:
        wait_s = service.identify_failures.settle(caller.actor, failed=failed)
    if wait_s:
        found.detail = str(too_many_failures(wait_s))
        return "throttled"
    return "no_match" if failed else None


def _fault(error: Exception) -> tuple[Reason, str]:
    if isinstance(error, SampleError) and error.code == "flat_presentation":
        return "not_live", str(error)
    if isinstance(error, SampleError | InvalidError | TooLargeError):
        return "bad_sample", str(error)
    if isinstance(error, DamagedDataError):
        report_damage(error)
    _log.error("a door denied on a fault", exc_info=error)
    return "fault", str(error) if isinstance(error, BiokeepError) else "the server's log has a trace"


def _conclude(
    caller: Caller,
    examined_at: Door,
    request: DecideRequest,
    found: _Findings,
    digests: set[bytes],
    transaction: Transaction,
) -> Decision:
    """The decision, its audit entry and its event, in one commit."""
    refuse_retry(transaction, caller)
    door, subject, card = door_in(transaction, caller, examined_at.name), None, None
    outputs = output_settings.of_door(transaction, door.name)
    reason, detail = found.denial or _refusal(door, request), found.detail
    if found.denial is None and found.outcome and found.outcome.subject:
        # Read again: they may have been suspended or erased while their samples were matched.
        subject = subjects.by_ids(transaction, [found.outcome.subject.id]).get(found.outcome.subject.id)
    try:
        if _basis(door) != _basis(examined_at):
            raise UnavailableError("door_changed", "the door was changed during the request")
        reason = reason or (_lacks_right(transaction, door, subject, request.card) if subject else "no_match")
    except BiokeepError as error:
        reason, detail = _fault(error)
    if subject and reason is None and any(settings.osdp for settings in outputs.values()):
        card = _card_to_report(door, subject, request.card)
        reason = None if card else "no_card"
    if reason is None and time.monotonic() - found.started > MAX_DECISION_S:
        reason = "too_slow"
    if doors.note_samples(transaction, digests) and reason != "bad_sample":
        reason, detail = "replay", None
    reason = reason or "granted"
    event = events.record(transaction, door, subject, reason, card, outputs)
    decision = Decision(granted=reason == "granted", reason=reason, event=event, detail=detail)
    _account(transaction, caller, door, subject, found.outcome, decision)
    return answered(transaction, caller, _disclosed(caller, decision, subject, found.outcome), subject)


def _basis(door: Door) -> object:
    return door.id, door.gallery, door.settings.policy


def _lacks_right(
    transaction: Transaction, door: Door, subject: Subject, shown: CardNumber | None
) -> Reason | None:
    access, now = Access.of(subject), clock.to_datetime(transaction.now)
    if subject.suspended:
        return "suspended"
    if shown and not any(card.is_shown_by(shown) for card in access.cards):
        return "unknown_card"
    if access.valid_from and now < access.valid_from:
        return "not_yet_valid"
    if access.valid_until and now > access.valid_until:
        return "expired"
    times = {rule.schedule for rule in door.settings.rules if rule.group in (EVERYONE, *access.groups)}
    if None in times or any(
        schedules.is_open(transaction, door.gallery_id, name, now) for name in times if name
    ):
        return None
    return "outside_schedule" if times else "no_access"


def _card_to_report(door: Door, subject: Subject, shown: CardNumber | None) -> Card | None:
    fitting = [card for card in Access.of(subject).cards if door.settings.card_format in (None, card.format)]
    return next((card for card in fitting if shown and card.is_shown_by(shown)), next(iter(fitting), None))


def _account(
    transaction: Transaction,
    caller: Caller,
    door: Door,
    subject: Subject | None,
    outcome: Outcome | None,
    decision: Decision,
) -> None:
    details: dict[str, object] = {"door": door.name, "result": decision.reason, "event": decision.event}
    if outcome:
        details |= {"score": round(outcome.evidence.score, 2), "threshold": round(outcome.threshold, 2)}
    subject_id = subject.id if subject else None
    audit.append(transaction, Action.DECIDE, caller.actor, door.gallery_id, subject_id, **details)
    if subject and decision.granted and subject.last_used_at < transaction.now - USE_PRECISION_MS:
        subjects.mark_used(transaction, subject.id)


def _disclosed(
    caller: Caller, decision: Decision, subject: Subject | None, outcome: Outcome | None
) -> Decision:
    if subject and (decision.granted or not caller.is_device):
        decision.subject = subject.name
    if outcome and not caller.is_device:
        decision.score, decision.threshold = outcome.evidence.score, outcome.threshold
    return decision
