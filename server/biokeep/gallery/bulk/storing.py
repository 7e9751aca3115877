"""Writing one subject of an import, by the rules of enrolment."""

from dataclasses import dataclass, field

from biokeep.errors import InvalidError
from biokeep.gallery import enrolment, profiles
from biokeep.gallery.bulk.manifest import ListedEncounter, ListedSubject
from biokeep.gallery.bulk.planning import Entry
from biokeep.gallery.callers import Caller
from biokeep.gallery.duplicates import DuplicateSearch
from biokeep.gallery.enrolment import Claim, Prepared
from biokeep.gallery.people import SubjectChange
from biokeep.gallery.policy import Gallery
from biokeep.store import audit, jobs, learned, osia_encounters, samples, subjects
from biokeep.store.session import Transaction
from biokeep.store.subjects import Subject


class ImportClaim(Claim, SubjectChange):
    pass


@dataclass
class Ready:
    """An entry's new samples, each labelled with its file's name. `digests` mark those files as imported."""

    entry: Entry
    claim: ImportClaim
    prepared: list[Prepared] = field(default_factory=list)
    digests: dict[str, bytes] = field(default_factory=dict)
    duplicates: DuplicateSearch | None = None


def store(
    transaction: Transaction, caller: Caller, gallery: Gallery, known: Subject | None, ready: Ready
) -> None:
    """Every refusal comes before the first write."""
    claim, listed = ready.claim, ready.entry.listed
    if not (ready.prepared or known or listed):
        raise InvalidError(
            "no_samples", "no file has this id; if it lost leading zeros, format the column as text"
        )
    profiles.check_access(transaction, gallery.id, known, claim)
    if ready.prepared or listed:
        admitted = enrolment.admit(
            transaction, caller, gallery, known, claim, ready.prepared, ready.duplicates
        )
        subject = admitted.subject
        if listed:
            ids = _restore(transaction, caller, gallery, admitted, ready, listed)
        else:
            stored = enrolment.store(transaction, caller, gallery, admitted, ready.prepared)
            ids = {each.probe.label: stored[each.probe.dumped] for each in ready.prepared}
    else:
        subject, ids = profiles.create_or_change(transaction, gallery, claim.subject, known, claim), {}
        audit.append(transaction, audit.Action.SUBJECT_UPDATE, caller.actor, gallery.id, subject.id)
    profiles.set_access(transaction, subject, claim)
    # An import can suspend, but never lifts a suspension.
    if claim.suspended and not subject.suspended:
        subject.suspended = True
        subjects.save(transaction, subject)
    for name, sample_id in ids.items():
        jobs.mark_imported(transaction, ready.digests[name], sample_id)


def _restore(
    transaction: Transaction,
    caller: Caller,
    gallery: Gallery,
    admitted: enrolment.Admitted,
    ready: Ready,
    listed: ListedSubject,
) -> dict[str, int]:
    """A subject of an export, with their encounters and what they had learned."""
    subject, ids = admitted.subject, dict[str, int]()
    fresh = {each.probe.label: each for each in ready.prepared if each.probe.dumped not in admitted.held}
    for encounter in listed.encounters:
        if any(sample.file in fresh and not sample.learned for sample in encounter.samples) or (
            admitted.created and not encounter.samples
        ):
            ids |= _restore_encounter(transaction, gallery, subject, encounter, fresh)
    if listed.legal_hold or listed.consent_withdrawn:
        subject.legal_hold |= listed.legal_hold
        if listed.consent_withdrawn:
            subject.profile[profiles.WITHDRAWN] = listed.consent_withdrawn.isoformat()
        subjects.save(transaction, subject)
    audit.append(
        transaction, audit.Action.ENROL, caller.actor, gallery.id, subject.id, templates=list(ids.values())
    )
    return ids


def _restore_encounter(
    transaction: Transaction,
    gallery: Gallery,
    subject: Subject,
    encounter: ListedEncounter,
    fresh: dict[str, Prepared],
) -> dict[str, int]:
    encounter_id, ids = samples.add_encounter(transaction, subject, active=encounter.active), dict[str, int]()
    if encounter.osia:
        osia_encounters.describe(transaction, subject, encounter_id, *encounter.osia)
    for sample in encounter.samples:
        origin = sample.learned
        if sample.file in fresh and (origin is None or origin.parent in ids):
            kind = samples.LEARNED if origin else sample.origin
            ids[sample.file] = enrolment.add(
                transaction, gallery, subject, encounter_id, fresh[sample.file], kind
            )
            if origin:
                learned.add(
                    transaction,
                    subject,
                    ids[sample.file],
                    ids[origin.parent],
                    origin.score,
                    origin.vouched,
                    origin.key,
                )
            if sample.osia:
                osia_encounters.describe_sample(transaction, subject, ids[sample.file], sample.osia)
    return ids
