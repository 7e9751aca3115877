"""An OSIA client. Where the published document is at hand, it holds every answer to it."""

import base64
from urllib.parse import quote

from support.client import Client, ok
from support.samples import print_of


def b64(content):
    return base64.b64encode(content).decode()


def finger(seed, impression=0, **fields):
    return {"biometricType": "FINGER", "image": b64(print_of(seed, impression)), **fields}


def encounter(*items, galleries=("g",), **fields):
    body = {"status": "ACTIVE", "encounterType": "enrolment", "galleries": list(galleries)}
    return body | {"biometricData": list(items)} | fields


def path_of(person, encounter_id=None):
    ending = f"/{quote(encounter_id, safe='')}" if encounter_id else ""
    return f"/persons/{quote(person, safe='')}/encounters{ending}"


def refusal(response):
    """The HTTP status, and the stable word with which the message starts."""
    assert set(response.json()) == {"code", "message"}, response.text
    return response.status_code, response.json()["message"].partition(":")[0]


class Abis:
    def __init__(self, api, schema=None):
        self.api, self._schema = api, schema

    def with_role(self, role, **rights):
        return Abis(self.api.with_role(role, **rights), self._schema)

    def with_token(self, token):
        return Abis(Client(self.api.base_url, token, transport=self.api._transport), self._schema)

    def send(self, method, path, body=None, headers=None, **query):
        parameters = {"transactionId": "t 1"} | query
        response = self.api.request(method, f"/osia/v1{path}", json=body, params=parameters, headers=headers)
        if self._schema and (operation := self._schema.find_operation_by_path(method, f"/v1{path}")):
            assert str(response.status_code) in operation.definition.raw["responses"], response.text
            operation.validate_response(response)
        return response

    def create(self, person, encounter_id, *items, **fields):
        return self.send("POST", path_of(person, encounter_id), encounter(*items, **fields))

    def read(self, person, encounter_id=None):
        return ok(self.send("GET", path_of(person, encounter_id)))

    def identify(self, *items, gallery="g", filter=None, **query):
        body = {"filter": filter or {}, "biometricData": list(items)}
        return self.send("POST", f"/identify/{gallery}", body, **query)

    def who(self, *items, **options):
        return [candidate["personId"] for candidate in ok(self.identify(*items, **options))]

    def verify(self, person, *items, gallery="g", **query):
        return self.send("POST", f"/verify/{gallery}/{person}", {"biometricData": list(items)}, **query)

    def content(self, gallery="g", **query):
        return [tuple(pair.values()) for pair in ok(self.send("GET", f"/galleries/{gallery}", **query))]
