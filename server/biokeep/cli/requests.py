"""From options to a use case's request."""

from typing import TypeVar

import click
from pydantic import BaseModel, ValidationError

from biokeep.gallery.values import invalid

M = TypeVar("M", bound=BaseModel)


def request_of(model: type[M], **fields: object) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise click.UsageError(str(invalid(error))) from None
