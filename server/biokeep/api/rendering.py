"""From a use case's answer to an HTTP response."""

import json
from collections.abc import Iterator

from flask import Response

from biokeep.gallery.values import Download, File, Model

JSON_LINES = "application/x-ndjson"
LOSSES_HEADER = "Biokeep-Losses"
JOB_HEADER = "Biokeep-Job"
_LOSSES_SHOWN = 12
# The server copies what it has not yet sent on every write.
_PIECE_BYTES = 1 << 20


def render(answer: Model | File | Download | Iterator[Model] | None, status: int) -> Response:
    if isinstance(answer, File):
        return _file(answer)
    if isinstance(answer, Download):
        headers = {
            "Content-Disposition": f'attachment; filename="{answer.name}"',
            JOB_HEADER: str(answer.job),
        }
        return Response(answer.pieces, status, headers, mimetype=answer.media_type)
    if isinstance(answer, Iterator):
        return Response((line.model_dump_json() + "\n" for line in answer), status, mimetype=JSON_LINES)
    return of_json(answer.model_dump_json().encode() if answer else b"", status)


def of_json(body: bytes, status: int) -> Response:
    return _in_pieces(body, status, "application/json")


def _file(file: File) -> Response:
    response = _in_pieces(file.content, 200, file.media_type)
    response.headers["Content-Disposition"] = f'attachment; filename="{file.name}"'
    if file.losses:
        shown = [loss[:200] for loss in file.losses[:_LOSSES_SHOWN]]
        more = len(file.losses) - len(shown)
        response.headers[LOSSES_HEADER] = json.dumps([*shown, f"and {more} more"] if more else shown)
    return response


def _in_pieces(body: bytes, status: int, media_type: str) -> Response:
    pieces = [body[start : start + _PIECE_BYTES] for start in range(0, len(body), _PIECE_BYTES)]
    return Response(pieces, status, content_type=media_type)
