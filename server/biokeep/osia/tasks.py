"""Results that go to a callback. The work is done within the request; only the sending waits."""

import json
import logging
from urllib.parse import urlencode

from biokeep import outbound
from biokeep.errors import BiokeepError, NotFoundError
from biokeep.gallery.service import Service
from biokeep.osia.addresses import AllowList
from biokeep.osia.calls import Call, Result
from biokeep.osia.messages import Query
from biokeep.store import osia_tasks
from biokeep.store.osia_tasks import Message, Status
from biokeep.store.session import Session

JSON = "application/json"
ERROR_JSON = "application/error+json"
TIMEOUT_S = 10
RETRY_WAITS_S = (1, 5, 30, 120, 600, 1800)
_log = logging.getLogger("biokeep.osia")


def error_body(status: int, code: str, detail: str) -> dict[str, object]:
    return {"code": status, "message": f"{code}: {detail}"}


_ERASED = error_body(410, "answer_erased", "the request was carried out, and its subject was erased later")


def defer(call: Call, callback: str, transaction_id: str, result: Result, media_type: str = JSON) -> str:
    task_id = osia_tasks.new_id()
    ids = urlencode({"transactionId": transaction_id, "taskId": task_id})
    url = f"{callback}{'&' if '?' in callback else '?'}{ids}"
    message = Message(url, media_type, json.dumps("OK" if result.body is None else result.body).encode())
    call.service.store.write_shared(
        lambda transaction: osia_tasks.add(transaction, task_id, call.caller.actor, message, result.mentions)
    )
    return task_id


def status(call: Call, task: str, query: Query) -> Result:
    with call.service.store.read() as session:
        return Result(_status(call, session, task).value)


def redeliver(call: Call, task: str, query: Query) -> Result:
    with call.service.change(call.caller) as transaction:
        _status(call, transaction, task)
        osia_tasks.schedule_again(transaction, task)
    return Result()


def deliver(service: Service, allowed: AllowList, task_id: str, attempt: int) -> None:
    """One try at a task that this server has claimed."""
    failure = _send(service, allowed, task_id)
    state, wait_ms = Status.COMPLETED, None
    if failure:
        _log.warning(
            "callback failed", extra={"fields": {"task": task_id, "attempt": attempt, "cause": failure}}
        )
        state = Status.RETRY if attempt <= len(RETRY_WAITS_S) else Status.ERROR
        wait_ms = int(RETRY_WAITS_S[attempt - 1] * 1000) if state is Status.RETRY else None
    service.store.write_shared(
        lambda transaction: osia_tasks.settle(transaction, task_id, attempt, state, wait_ms)
    )


def _send(service: Service, allowed: AllowList, task_id: str) -> str | None:
    """Returns the cause of a failure."""
    try:
        with service.store.read() as session:
            message = osia_tasks.message(session, task_id)
        if message is None:
            return "expired"
        if message.body is None:
            message = Message(message.url, ERROR_JSON, json.dumps(_ERASED).encode())
        # The list may have been shortened since the request.
        allowed.require(message.url, "callback")
        headers = {"Content-Type": message.media_type}
        reply = outbound.exchange("POST", message.url, message.body, headers, timeout_s=TIMEOUT_S)
    except BiokeepError as error:
        return error.code
    return None if reply.succeeded else f"status {reply.status}"


def _status(call: Call, session: Session, task: str) -> Status:
    found = osia_tasks.status(session, task, call.caller.actor)
    if found is None:
        raise NotFoundError("task_not_found", "the caller has no such task, or it has expired")
    return found
