"""JSON logs, one object a line. They name route patterns and exception types, never paths or messages."""

import json
import logging
import traceback
from contextvars import ContextVar
from pathlib import Path

from biokeep import clock

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.startswith("biokeep")
        line = {
            "time": clock.to_datetime(int(record.created * 1000)).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            # What a library fills into its messages could be a caller's data.
            "message": record.getMessage() if ours else f"{record.name}: {record.msg}",
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            frames = traceback.extract_tb(record.exc_info[2])
            line["exception"] = record.exc_info[0].__name__
            line["trace"] = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps({name: value for name, value in line.items() if value is not None})


def to_standard_error() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("biokeep").setLevel(logging.INFO)
    logging.captureWarnings(True)
    # As the logging HOWTO advises: do not gather what no line shows.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
