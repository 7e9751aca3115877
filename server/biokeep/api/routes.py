"""Every operation of the API."""

from biokeep.api import doors
from biokeep.api.route import Route, write
from biokeep.gallery import (
    continuous,
    credentials,
    disclosure,
    enrolment,
    erasing,
    explaining,
    export,
    galleries,
    history,
    impostors,
    learned_templates,
    matching,
    people,
    records,
    reviewing,
)
from biokeep.gallery.bulk import jobs
from biokeep.gallery.callers import Role

DEVICE, OPERATOR, ADMIN = Role
GALLERY = "/v1/galleries/{gallery}"
SUBJECT = GALLERY + "/subjects/{subject}"
TEMPLATE = SUBJECT + "/templates/{template}"

ROUTES = {
    "Matching": [
        write("POST", GALLERY + "/enroll", OPERATOR, enrolment.enrol, "Create a subject, or add to one", 201),
        Route("POST", GALLERY + "/verify", DEVICE, matching.verify, "Compare samples with one subject"),
        Route("POST", GALLERY + "/identify", DEVICE, matching.identify, "Search the gallery"),
        Route("POST", "/v1/detect", DEVICE, explaining.detect, "Find faces, with pose, quality and advice"),
        Route("POST", TEMPLATE + "/comparison", OPERATOR, explaining.comparison, "Draw paired minutiae"),
    ],
    "Continuous authentication": [
        Route("POST", GALLERY + "/continuous", DEVICE, continuous.start, "Verify, and open a session"),
        Route(
            "POST", "/v1/continuous/{session}/frames", DEVICE, continuous.frame, "Show the session a frame"
        ),
        Route("GET", "/v1/continuous/{session}", DEVICE, continuous.read, "Read a session's trust"),
        Route("DELETE", "/v1/continuous/{session}", DEVICE, continuous.end, "End a session", 204),
    ],
    "Galleries": [
        write("POST", "/v1/galleries", ADMIN, galleries.create, "Create a gallery", 201),
        Route("GET", "/v1/galleries", OPERATOR, galleries.listing, "List galleries"),
        Route("GET", GALLERY, OPERATOR, galleries.read, "Read settings and thresholds"),
        write("PATCH", GALLERY, ADMIN, galleries.configure, "Change settings"),
        write("DELETE", GALLERY, ADMIN, erasing.erase_gallery, "Erase a gallery and its subjects", 204),
        write("POST", GALLERY + "/impostors", ADMIN, impostors.measure, "Measure how alike the subjects are"),
    ],
    "Subjects": [
        Route("GET", GALLERY + "/subjects", OPERATOR, people.page, "List subjects"),
        Route("GET", SUBJECT, OPERATOR, people.read, "Read a subject"),
        write("PUT", SUBJECT, OPERATOR, people.put, "Create or change a subject, without samples"),
        write("DELETE", SUBJECT, OPERATOR, erasing.erase_subject, "Erase a subject", 204),
        Route("GET", SUBJECT + "/export", OPERATOR, export.record, "Export as a standard record"),
        Route("GET", TEMPLATE, OPERATOR, people.read_template, "Read a template's description"),
        Route("GET", TEMPLATE + "/sample", OPERATOR, disclosure.sample, "Read a template's kept sample"),
        write("DELETE", TEMPLATE, OPERATOR, erasing.erase_template, "Erase a template and its sample", 204),
        write("PUT", SUBJECT + "/encounters/{encounter}", OPERATOR, people.change_encounter, "Set `active`"),
    ],
    "Adaptation": [
        Route("GET", SUBJECT + "/learned", OPERATOR, learned_templates.listing, "List learned templates"),
        write("POST", SUBJECT + "/rollback", OPERATOR, learned_templates.roll_back, "Erase what was learned"),
        Route("POST", GALLERY + "/prune", ADMIN, learned_templates.prune, "Prune learned templates"),
    ],
    "Duplicates": [
        Route("GET", GALLERY + "/duplicates", OPERATOR, reviewing.page, "List the pairs to review"),
        write("DELETE", GALLERY + "/duplicates/{review}", OPERATOR, reviewing.dismiss, "Dismiss a pair", 204),
        write("POST", SUBJECT + "/merge", OPERATOR, reviewing.merge, "Merge another subject into this one"),
    ],
    "Jobs": [
        write("POST", GALLERY + "/import", ADMIN, jobs.start_import, "Import a ZIP archive", 202),
        Route("POST", GALLERY + "/export", ADMIN, jobs.export, "Export the gallery as a ZIP archive"),
        write("POST", GALLERY + "/dedup", ADMIN, jobs.start_dedup, "Check the gallery for duplicates", 202),
        Route("GET", "/v1/jobs", ADMIN, jobs.listing, "List the last day's jobs"),
        Route("GET", "/v1/jobs/{job}", ADMIN, jobs.read, "Read a job's progress and failures"),
        write("DELETE", "/v1/jobs/{job}", ADMIN, jobs.delete, "Stop a job, and erase its report", 204),
    ],
    "Privacy": [
        Route(
            "GET", SUBJECT + "/everything", OPERATOR, disclosure.everything, "All that is held on a subject"
        ),
        write("DELETE", SUBJECT + "/consent", OPERATOR, erasing.withdraw_consent, "Withdraw consent"),
        write("PUT", SUBJECT + "/hold", ADMIN, erasing.place_hold, "Place a legal hold", 204),
        write("DELETE", SUBJECT + "/hold", ADMIN, erasing.lift_hold, "Lift a legal hold", 204),
    ],
    "Records": [
        Route("GET", "/v1/records/formats", OPERATOR, records.formats, "List the record formats"),
        Route("POST", "/v1/records/inspect", OPERATOR, records.inspect, "Describe a record's fields"),
        Route("POST", "/v1/records/validate", OPERATOR, records.validate, "Check a record"),
        Route("POST", "/v1/records/convert", OPERATOR, records.convert, "Convert a record"),
        Route("POST", "/v1/records/render", OPERATOR, records.render, "Draw a record"),
    ],
    **doors.ROUTES,
    "Administration": [
        write("POST", "/v1/apikeys", ADMIN, credentials.issue, "Create an API key", 201),
        Route("GET", "/v1/apikeys", ADMIN, credentials.listing, "List API keys"),
        write("DELETE", "/v1/apikeys/{key}", ADMIN, credentials.revoke, "Revoke an API key", 204),
        Route("GET", "/v1/audit", ADMIN, history.page, "Query the audit log"),
        Route("GET", "/v1/audit/export", ADMIN, history.export, "Export the audit log as JSON lines"),
        Route("GET", "/v1/audit/verify", ADMIN, history.verify, "Verify the audit log's chain"),
    ],
}
EVERY_ROUTE = [route for group in ROUTES.values() for route in group]
