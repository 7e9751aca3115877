import json
import re
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from biokeep.api.osia.operations import OPERATIONS
from biokeep.osia.tokens import Tokens
from biokeep.store.errors import SetupError
from support.abis import encounter, finger, path_of, refusal
from support.client import ok

SECRET = "s" * 64
SCOPES = {operation.scope for operation in OPERATIONS}


def token(key=SECRET, algorithm="HS256", **changes):
    claims = {"iss": "idp", "aud": "abis", "sub": "registry", "exp": time.time() + 600}
    claims |= {"scope": "openid abis.gallery.read"} | changes
    key = key and jwt.Key.load(key, algorithm)
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm)


def pem(private):
    forms = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    return private.public_key().public_bytes(*forms)


def try_out(abis, operation):
    return abis.send(operation.method, re.sub("<.*?>", "g", operation.path)).status_code


@pytest.fixture
def configure(monkeypatch):
    def configure(**settings):
        for name, value in ({"ISSUER": "idp", "AUDIENCE": "abis"} | settings).items():
            monkeypatch.setenv(f"BIOKEEP_OSIA_JWT_{name}", str(value))

    return configure


def test_each_operation_needs_its_own_scope(configure, sqlite_site, start):
    configure(SECRET=SECRET)
    abis = start(sqlite_site)
    for operation in OPERATIONS:
        assert try_out(abis.with_token(None), operation) == 403
        assert try_out(abis.with_token(token(scope=" ".join(SCOPES - {operation.scope}))), operation) == 403
        assert try_out(abis.with_token(token(scope=None, scp=[operation.scope])), operation) != 403
    assert ok(abis.api.get("/v1/audit", params={"actor": "jwt:registry"}))["entries"]
    assert abis.with_token(token()).api.get("/v1/galleries").status_code == 401


def test_a_token_must_be_signed_current_and_meant_for_this_service(configure, sqlite_site, start):
    configure(SECRET=SECRET, GALLERIES="h")
    abis = start(sqlite_site)
    assert ok(abis.with_token(token()).send("GET", "/galleries")) == ["h"]
    for refused in (
        token(exp=None),
        token(exp=time.time() - 120),
        token(nbf=time.time() + 120),
        token(iss="other"),
        token(aud="other"),
        token(aud=None),
        token("t" * 64),
        token(None, "none"),
        "not.a.token",
    ):
        assert refusal(abis.with_token(refused).send("GET", "/galleries")) == (403, "unauthorized")


def test_no_token_is_accepted_until_a_key_is_set(sqlite_abis):
    assert refusal(sqlite_abis.with_token(token()).send("GET", "/galleries")) == (403, "unauthorized")


def test_public_keys_are_read_from_pem_and_from_a_jwk_set(configure, tmp_path):
    keys = {
        "RS256": rsa.generate_private_key(65537, 2048),
        "ES256": ec.generate_private_key(ec.SECP256R1()),
        "EdDSA": ed25519.Ed25519PrivateKey.generate(),
    }
    published = [jwt.get_algorithm_by_name(name).to_jwk(key.public_key(), True) for name, key in keys.items()]
    configure(KEY_FILE=tmp_path / "key")
    for algorithm, key in keys.items():
        for content in (pem(key), json.dumps({"keys": published}).encode()):
            (tmp_path / "key").write_bytes(content)
            caller = Tokens.from_environment().caller(token(key, algorithm), "abis.gallery.read")
            assert caller.actor == "jwt:registry"


@pytest.mark.parametrize(
    "settings",
    [{"SECRET": "short"}, {"SECRET": SECRET, "AUDIENCE": ""}, {"KEY_FILE": __file__}, {"KEY_FILE": "absent"}],
    ids=["short secret", "no audience", "not a key", "no file"],
)
def test_an_unsafe_setting_stops_the_start(configure, settings):
    configure(**settings)
    with pytest.raises(SetupError, match=f"BIOKEEP_OSIA_JWT_{list(settings)[-1]}"):
        Tokens.from_environment()


def test_a_device_gets_decisions_and_nothing_else(sqlite_abis):
    ok(sqlite_abis.create("ada", "1", finger(1)))
    device = sqlite_abis.with_role("device")
    allowed = {operation.name for operation in OPERATIONS if try_out(device, operation) != 403}
    assert allowed == {"identify", "verifyFromId", "readTaskStatus", "redeliverTaskResult"}
    assert ok(device.identify(finger(1, 1))) == [{"personId": "ada", "rank": 1, "score": 0}]
    assert ok(device.verify("ada", finger(1, 1))) == {"decision": True}
    assert ok(device.verify("nobody", finger(1, 1))) == {"decision": False}
    assert refusal(device.verify("ada", finger(1, 1), threshold=9)) == (403, "forbidden")
    assert refusal(sqlite_abis.with_role("operator", identify=False).identify(finger(1))) == (
        403,
        "forbidden",
    )


def test_a_limited_key_sees_and_changes_only_its_galleries(sqlite_abis):
    ok(sqlite_abis.create("ada", "1", finger(1), galleries="gh"))
    ok(sqlite_abis.create("bob", "1", finger(2), galleries="h"))
    limited = sqlite_abis.with_role("operator", galleries=["g"])
    assert limited.read("ada", "1")["galleries"] == ["g"]
    assert (limited.content("ALL"), limited.who(finger(2, 1), gallery="ALL")) == ([("ada", "1")], [])
    assert limited.send("GET", path_of("bob")).status_code == 404
    assert limited.create("eve", "1", galleries="h").status_code == 403
    assert limited.identify(finger(2), gallery="h").status_code == 403
    ok(limited.send("DELETE", "/persons/ada"))
    assert sqlite_abis.read("ada", "1")["galleries"] == ["h"]


def test_every_error_has_osias_form_and_names_its_cause(sqlite_abis):
    abis = sqlite_abis
    for response, status, cause in (
        (abis.api.get("/osia/v1/galleries"), 400, "transactionId"),
        (abis.api.get("/osia/v1/nothing"), 404, "no such operation"),
        (abis.api.put("/osia/v1/galleries"), 405, "no such operation"),
        (abis.api.post("/osia/v1/persons?transactionId=1", content=b"a=b"), 400, "Content-Type"),
        (abis.create("a\tb", "1"), 400, "personId"),
        (abis.create("ada", "1", status=None), 400, "status"),
        (abis.create("ada", "1", finger(1, width="5")), 400, "biometricData.0.width"),
        (abis.create("ada", "1", finger(1, resolution=72)), 400, "resolution"),
        (abis.create("ada", "1", encryption={"type": "JWE", "scope": "$"}), 400, "in clear"),
        (abis.create("ada", "1", biographicData="x" * 70_000), 400, "65536 bytes"),
        (abis.send("POST", "/persons", encounter(*[finger(1)] * 21)), 400, "20 samples"),
    ):
        assert refusal(response)[0] == status and cause in response.json()["message"], response.text
