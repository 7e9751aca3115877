"""An operation of the API.

A use case is called with the service, the caller, the path's parameters in order, and then its request
model, if it takes one. Its annotations also make the OpenAPI document.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from biokeep.gallery.callers import Role
from biokeep.gallery.values import Model, Name, RowId, SubjectName

FILE_FIELDS = ("face", "depth", "finger", "record", "archive", "csv")

# Any other parameter of a path is a plain name, as a gallery's is.
PARAMETERS: defaultdict[str, TypeAdapter[Any]] = defaultdict(lambda: TypeAdapter(Name))
PARAMETERS |= {
    "subject": TypeAdapter(SubjectName),
    **dict.fromkeys(("template", "encounter", "job", "review", "delivery"), TypeAdapter(RowId)),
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


write = partial(Route, writes=True)
