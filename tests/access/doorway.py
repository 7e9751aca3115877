"""A door that `ada` may open, and samples that it has not seen."""

import itertools
import time

from support.client import ok, subject_path
from support.samples import minutiae_of

ADA_CARD = bytes.fromhex("BB032180")
_serial = itertools.count()


def unseen(sample):
    """Readers ignore what follows a picture or a record."""
    return sample + next(_serial).to_bytes(4)


def finger(seed=1):
    return unseen(minutiae_of(seed, 1))


def until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


class Doorway:
    def __init__(self, api):
        self.api = api

    def build(self):
        ok(self.api.enrol("ada", record=minutiae_of(1)))
        self.put("ada", cards=["118:1603"], groups=["staff"])
        ok(self.api.post("/v1/doors", json={"name": "front", "gallery": "g", "rules": [{"group": "staff"}]}))
        return self

    def put(self, subject, **fields):
        return ok(self.api.put(subject_path(subject), json=fields))

    def configure(self, **settings):
        return ok(self.api.patch("/v1/doors/front", json=settings))

    def ask(self, client=None, **fields):
        return (client or self.api).form("/v1/doors/front/decide", **fields)

    def reason(self, **fields):
        decision = ok(self.ask(**fields))
        assert decision["granted"] == (decision["reason"] == "granted")
        return decision["reason"]

    def grant(self):
        decision = ok(self.ask(record=finger()))
        assert decision["granted"], decision
        return decision["event"]

    def deny(self):
        decision = ok(self.ask(record=finger(2)))
        assert decision["reason"] == "no_match"
        return decision["event"]

    def output(self, name="out", **settings):
        return ok(self.api.post("/v1/outputs", json={"name": name, **settings}))

    def status(self, name="out"):
        return ok(self.api.get(f"/v1/outputs/{name}"))["status"]

    def ready(self, name="out"):
        until(lambda: self.status(name) == "ready")

    def deliveries(self, name="out"):
        return {
            each["event"]: each for each in ok(self.api.get(f"/v1/outputs/{name}/deliveries"))["deliveries"]
        }

    def settled(self, event, name="out"):
        return until(lambda: (each := self.deliveries(name)[event])["state"] != "pending" and each)
