"""The 22 operations of the OSIA ABIS interface.

A use case is called with the call, the path's parameters in order, its query and, if it takes one, its body.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from biokeep.gallery.callers import Role
from biokeep.osia import identifying, reading, tasks, verifying, writing
from biokeep.osia.calls import Result
from biokeep.osia.messages import Encounter, Pair, Query, Verify

PREFIX = "/osia/v1"
READ, WRITE = "abis.encounter.read", "abis.encounter.write"
IDENTIFY, VERIFY, LIST = "abis.identify", "abis.verify", "abis.gallery.read"
PERSON = "/persons/<personId>"
ENCOUNTER = PERSON + "/encounters/<encounterId>"
TARGET = "/persons/<personIdTarget>"
SEARCH = "/identify/<galleryId>"


@dataclass(frozen=True)
class Operation:
    """A token needs the `scope`, and an API key the `role`. OSIA lets only some operations answer 404."""

    name: str
    method: str
    path: str
    scope: str
    use_case: Callable[..., Result]
    role: Role = Role.OPERATOR
    has_404: bool = True

    @cached_property
    def route(self) -> str:
        """As the metrics name it."""
        return PREFIX + self.path.replace("<", "{").replace(">", "}")

    @cached_property
    def query(self) -> type[Query]:
        model: type[Query] = inspect.get_annotations(self.use_case)["query"]
        return model

    @cached_property
    def body(self) -> type[BaseModel] | None:
        return inspect.get_annotations(self.use_case).get("body")

    @cached_property
    def takes_samples(self) -> bool:
        return self.body is not None and issubclass(self.body, Encounter | Verify | Pair)


OPERATIONS = [
    Operation("createEncounterNoIds", "POST", "/persons", WRITE, writing.create_person, has_404=False),
    Operation(
        "createEncounterNoId", "POST", PERSON + "/encounters", WRITE, writing.create_unnamed, has_404=False
    ),
    Operation("createEncounter", "POST", ENCOUNTER, WRITE, writing.create, has_404=False),
    Operation("updateEncounter", "PUT", ENCOUNTER, WRITE, writing.update),
    Operation(
        "updateEncounterStatus", "PUT", ENCOUNTER + "/status", WRITE, writing.set_status, has_404=False
    ),
    Operation(
        "updateEncounterGalleries",
        "PUT",
        ENCOUNTER + "/galleries",
        WRITE,
        writing.set_galleries,
        has_404=False,
    ),
    Operation("deleteEncounter", "DELETE", ENCOUNTER, WRITE, writing.delete),
    Operation("deleteAll", "DELETE", PERSON, WRITE, writing.delete_person),
    Operation("mergeEncounter", "POST", TARGET + "/merge/<personIdSource>", WRITE, writing.merge),
    Operation(
        "moveEncounter",
        "POST",
        TARGET + "/move/<personIdSource>/encounters/<encounterId>",
        WRITE,
        writing.move,
    ),
    Operation("readAllEncounters", "GET", PERSON + "/encounters", READ, reading.encounters),
    Operation("readEncounter", "GET", ENCOUNTER, READ, reading.encounter),
    Operation("readTemplate", "GET", ENCOUNTER + "/templates", READ, reading.templates),
    Operation("identify", "POST", SEARCH, IDENTIFY, identifying.identify, Role.DEVICE),
    Operation("identifyFromId", "POST", SEARCH + "/<personId>", IDENTIFY, identifying.identify_person),
    Operation(
        "identifyFromEncounterId",
        "POST",
        SEARCH + "/<personId>/encounters/<encounterId>",
        IDENTIFY,
        identifying.identify_encounter,
    ),
    Operation(
        "verifyFromId", "POST", "/verify/<galleryId>/<personId>", VERIFY, verifying.verify, Role.DEVICE
    ),
    Operation("verifyFromBio", "POST", "/verify", VERIFY, verifying.compare, has_404=False),
    Operation("readGalleries", "GET", "/galleries", LIST, reading.galleries, has_404=False),
    Operation("readGalleryContent", "GET", "/galleries/<galleryId>", LIST, reading.gallery_content),
    Operation("readTaskStatus", "GET", "/tasks/<taskId>/status", "abis.task.read", tasks.status, Role.DEVICE),
    Operation(
        "redeliverTaskResult",
        "POST",
        "/tasks/<taskId>/redeliver",
        "abis.task.update",
        tasks.redeliver,
        Role.DEVICE,
    ),
]
