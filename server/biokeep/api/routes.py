"""Every operation of the API.

A use case is called with the service, the caller, the path's parameters in order, and then its request
model, if it takes one. Its annotations also make the OpenAPI document.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from biokeep.gallery import (
    credentials,
    disclosure,
    enrolment,
    erasing,
    explaining,
    export,
    galleries,
    history,
    impostors,
    matching,
    people,
    records,
)
from biokeep.gallery.callers import Role
from biokeep.gallery.uploads import FILE_FIELDS
from biokeep.gallery.values import GalleryName, Model, RowId, SubjectName

PARAMETERS: dict[str, TypeAdapter[Any]] = {
    "gallery": TypeAdapter(GalleryName),
    "subject": TypeAdapter(SubjectName),
    "template": TypeAdapter(RowId),
    "encounter": TypeAdapter(RowId),
    "key": TypeAdapter(Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]),
}


@dataclass(frozen=True)
class Route:
    """`writes` marks the operations that honour an Idempotency-Key."""

    method: str
    path: str
    role: Role
    use_case: Callable[..., Any]
    summary: str
    status: int = 200
    writes: bool = False

    @cached_property
    def name(self) -> str:
        return f"{self.use_case.__module__.rpartition('.')[2]}_{self.use_case.__name__}"

    @cached_property
    def parameters(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)

    @cached_property
    def request(self) -> type[Model] | None:
        extra = list(inspect.signature(self.use_case).parameters.values())[2 + len(self.parameters) :]
        return extra[0].annotation if extra else None

    @cached_property
    def answer(self) -> Any:
        return inspect.signature(self.use_case).return_annotation

    @cached_property
    def has_body(self) -> bool:
        return self.request is not None and self.method != "GET"

    @cached_property
    def takes_files(self) -> bool:
        return self.request is not None and not self.request.model_fields.keys().isdisjoint(FILE_FIELDS)


_write = partial(Route, writes=True)
DEVICE, OPERATOR, ADMIN = Role
GALLERY = "/v1/galleries/{gallery}"
SUBJECT = GALLERY + "/subjects/{subject}"
TEMPLATE = SUBJECT + "/templates/{template}"

ROUTES = {
    "Matching": [
        _write(
            "POST", GALLERY + "/enroll", OPERATOR, enrolment.enrol, "Create a subject, or add to one", 201
        ),
        Route("POST", GALLERY + "/verify", DEVICE, matching.verify, "Compare samples with one subject"),
        Route("POST", GALLERY + "/identify", DEVICE, matching.identify, "Search the gallery"),
        Route("POST", "/v1/detect", DEVICE, explaining.detect, "Find faces, with pose, quality and advice"),
        Route("POST", TEMPLATE + "/comparison", OPERATOR, explaining.comparison, "Draw paired minutiae"),
    ],
    "Galleries": [
        _write("POST", "/v1/galleries", ADMIN, galleries.create, "Create a gallery", 201),
        Route("GET", "/v1/galleries", OPERATOR, galleries.listing, "List galleries"),
        Route("GET", GALLERY, OPERATOR, galleries.read, "Read settings and thresholds"),
        _write("PATCH", GALLERY, ADMIN, galleries.configure, "Change settings"),
        _write("DELETE", GALLERY, ADMIN, erasing.erase_gallery, "Erase a gallery and its subjects", 204),
        _write(
            "POST", GALLERY + "/impostors", ADMIN, impostors.measure, "Measure how alike the subjects are"
        ),
    ],
    "Subjects": [
        Route("GET", GALLERY + "/subjects", OPERATOR, people.page, "List subjects"),
        Route("GET", SUBJECT, OPERATOR, people.read, "Read a subject"),
        _write("PUT", SUBJECT, OPERATOR, people.put, "Create or change a subject, without samples"),
        _write("DELETE", SUBJECT, OPERATOR, erasing.erase_subject, "Erase a subject", 204),
        Route("GET", SUBJECT + "/export", OPERATOR, export.record, "Export as a standard record"),
        Route("GET", TEMPLATE, OPERATOR, people.read_template, "Read a template's description"),
        Route("GET", TEMPLATE + "/sample", OPERATOR, disclosure.sample, "Read a template's kept sample"),
        _write("DELETE", TEMPLATE, OPERATOR, erasing.erase_template, "Erase a template and its sample", 204),
        _write("PUT", SUBJECT + "/encounters/{encounter}", OPERATOR, people.change_encounter, "Set `active`"),
    ],
    "Privacy": [
        Route(
            "GET", SUBJECT + "/everything", OPERATOR, disclosure.everything, "All that is held on a subject"
        ),
        _write("DELETE", SUBJECT + "/consent", OPERATOR, erasing.withdraw_consent, "Withdraw consent"),
        _write("PUT", SUBJECT + "/hold", ADMIN, erasing.place_hold, "Place a legal hold", 204),
        _write("DELETE", SUBJECT + "/hold", ADMIN, erasing.lift_hold, "Lift a legal hold", 204),
    ],
    "Records": [
        Route("GET", "/v1/records/formats", OPERATOR, records.formats, "List the record formats"),
        Route("POST", "/v1/records/inspect", OPERATOR, records.inspect, "Describe a record's fields"),
        Route("POST", "/v1/records/validate", OPERATOR, records.validate, "Check a record"),
        Route("POST", "/v1/records/convert", OPERATOR, records.convert, "Convert a record"),
        Route("POST", "/v1/records/render", OPERATOR, records.render, "Draw a record"),
    ],
    "Administration": [
        _write("POST", "/v1/apikeys", ADMIN, credentials.issue, "Create an API key", 201),
        Route("GET", "/v1/apikeys", ADMIN, credentials.listing, "List API keys"),
        _write("DELETE", "/v1/apikeys/{key}", ADMIN, credentials.revoke, "Revoke an API key", 204),
        Route("GET", "/v1/audit", ADMIN, history.page, "Query the audit log"),
        Route("GET", "/v1/audit/export", ADMIN, history.export, "Export the audit log as JSON lines"),
        Route("GET", "/v1/audit/verify", ADMIN, history.verify, "Verify the audit log's chain"),
    ],
}
EVERY_ROUTE = [route for group in ROUTES.values() for route in group]
