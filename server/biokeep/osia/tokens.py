"""Bearer tokens from the site's identity provider."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from pydantic import ValidationError

from biokeep.errors import ForbiddenError, UnauthorizedError
from biokeep.gallery.callers import Caller, Rights, Role
from biokeep.store.errors import SetupError

_PREFIX = "BIOKEEP_OSIA_JWT_"
_LEEWAY_S = 30
_LEAST_SECRET_LENGTH = 32
_LEAST_RSA_BITS = 2048
_BY_CURVE = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}


@dataclass(frozen=True)
class Tokens:
    """Each key is bound to one algorithm, whatever a token's header says."""

    keys: list[jwt.Key] = field(repr=False)
    issuer: str
    audience: str
    rights: Rights

    @classmethod
    def from_environment(cls) -> "Tokens | None":
        secret, path, issuer, audience, galleries = (
            os.environ.get(_PREFIX + name, "")
            for name in ("SECRET", "KEY_FILE", "ISSUER", "AUDIENCE", "GALLERIES")
        )
        keys = ([_shared_key(secret)] if secret else []) + (_public_keys(Path(path)) if path else [])
        if not keys:
            return None
        if not (issuer and audience):
            raise _misconfigured(f"ISSUER and {_PREFIX}AUDIENCE must be set along with a key")
        try:
            rights = Rights(role=Role.OPERATOR, galleries=galleries.replace(",", " ").split() or None)
        except ValidationError:
            raise _misconfigured("GALLERIES must list gallery names") from None
        return cls(keys, issuer, audience, rights)

    def caller(self, token: str, scope: str) -> Caller:
        claims = self._claims(token)
        granted = claims.get("scope", claims.get("scp"))
        scopes = granted.split() if isinstance(granted, str) else granted
        if not (isinstance(scopes, list) and scope in scopes):
            raise ForbiddenError("forbidden", f"the token lacks the scope {scope}")
        client = claims.get("sub") or claims.get("client_id") or ""
        return Caller(f"jwt:{json.dumps(str(client))[1:-1]}"[:200], self.rights)

    def _claims(self, token: str) -> dict[str, Any]:
        for key in self.keys:
            try:
                return jwt.decode(
                    token,
                    key,
                    options={"require": ["exp"]},
                    issuer=self.issuer,
                    audience=self.audience,
                    leeway=_LEEWAY_S,
                )
            except (jwt.InvalidSignatureError, jwt.InvalidAlgorithmError):
                continue
            except jwt.DecodeError:
                raise UnauthorizedError("unauthorized", "the token is malformed") from None
            except jwt.InvalidTokenError as error:
                raise UnauthorizedError("unauthorized", f"the token is refused: {error}") from None
        raise UnauthorizedError("unauthorized", "the token is not signed with a key that the server trusts")


def _misconfigured(problem: str) -> SetupError:
    return SetupError("bad_osia_setting", _PREFIX + problem)


def _shared_key(secret: str) -> jwt.Key:
    with suppress(jwt.InvalidKeyError):
        if len(secret) >= _LEAST_SECRET_LENGTH:
            return jwt.Key.load(secret, "HS256")
    raise _misconfigured(f"SECRET must be a random text of at least {_LEAST_SECRET_LENGTH} characters")


def _public_keys(path: Path) -> list[jwt.Key]:
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
        if text.startswith("{"):
            signing = [each for each in json.loads(text)["keys"] if each.get("use", "sig") == "sig"]
            return [key for each in jwt.PyJWKSet(signing).keys for key in _bound(each.key)]
        return _bound(load_pem_public_key(text.encode()))
    except OSError as error:
        raise _misconfigured(f"KEY_FILE cannot be read: {error.strerror}") from None
    except (ValueError, KeyError, jwt.PyJWTError, UnsupportedAlgorithm):
        raise _misconfigured(
            f"KEY_FILE must hold a PEM public key or a JWK set: RSA of {_LEAST_RSA_BITS} bits or more, "
            "P-256, P-384, P-521 or Ed25519"
        ) from None


def _bound(key: object) -> list[jwt.Key]:
    if isinstance(key, rsa.RSAPublicKey) and key.key_size >= _LEAST_RSA_BITS:
        return [jwt.Key.load(key, name) for name in ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512")]
    if isinstance(key, ec.EllipticCurvePublicKey):
        return [jwt.Key.load(key, _BY_CURVE[key.curve.name])]
    if isinstance(key, ed25519.Ed25519PublicKey):
        return [jwt.Key.load(key, "EdDSA")]
    raise ValueError
