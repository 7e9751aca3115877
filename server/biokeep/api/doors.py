"""The operations on doors and outputs."""

from flask import Blueprint

from biokeep.access import decisions, doors, events, groups, outputs, schedules
from biokeep.api import event_stream
from biokeep.api.route import Route, write
from biokeep.gallery.callers import Role
from biokeep.gallery.service import Service

DEVICE, OPERATOR, ADMIN = Role
DOOR = "/v1/doors/{door}"
SCHEDULES = "/v1/galleries/{gallery}/schedules"
SCHEDULE = SCHEDULES + "/{schedule}"
GROUPS = "/v1/galleries/{gallery}/groups"
OUTPUT = "/v1/outputs/{output}"

ROUTES = {
    "Doors": [
        write("POST", DOOR + "/decide", DEVICE, decisions.decide, "Grant or deny entry"),
        write("POST", "/v1/doors", ADMIN, doors.create, "Create a door", 201),
        Route("GET", "/v1/doors", OPERATOR, doors.listing, "List doors"),
        Route("GET", DOOR, OPERATOR, doors.read, "Read a door"),
        write("PATCH", DOOR, ADMIN, doors.configure, "Change a door's policy or rules"),
        write("DELETE", DOOR, ADMIN, doors.delete, "Delete a door, and revoke its keys", 204),
        Route("GET", SCHEDULES, OPERATOR, schedules.listing, "List schedules"),
        Route("GET", SCHEDULE, OPERATOR, schedules.read, "Read a schedule"),
        write("PUT", SCHEDULE, ADMIN, schedules.put, "Create or replace a schedule"),
        write("DELETE", SCHEDULE, ADMIN, schedules.delete, "Delete a schedule", 204),
        Route("GET", GROUPS, OPERATOR, groups.listing, "List the groups that doors let in"),
        Route("GET", GROUPS + "/{group}", OPERATOR, groups.members, "List a group's members"),
        Route("GET", "/v1/events", OPERATOR, events.page, "List decisions"),
    ],
    "Outputs": [
        write("POST", "/v1/outputs", ADMIN, outputs.create, "Add a webhook, a broker or a panel", 201),
        Route("GET", "/v1/outputs", ADMIN, outputs.listing, "List outputs, with their status"),
        Route("GET", OUTPUT, ADMIN, outputs.read, "Read an output"),
        write("PATCH", OUTPUT, ADMIN, outputs.configure, "Change, enable or disable an output"),
        write("DELETE", OUTPUT, ADMIN, outputs.delete, "Delete an output", 204),
        write("POST", OUTPUT + "/secret", ADMIN, outputs.rotate_secret, "Rotate a webhook's secret"),
        Route("GET", OUTPUT + "/deliveries", ADMIN, outputs.deliveries, "Read the delivery log"),
    ],
}


def blueprint(service: Service) -> Blueprint:
    streams = Blueprint("doors", __name__)
    streams.add_url_rule(event_stream.ROUTE.path, "stream", event_stream.EventStreams(service).open)
    return streams
