"""Where events are sent, as an administrator sets it."""

import base64
import ipaddress
import ssl
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from biokeep import outbound
from biokeep.access.event import EventType
from biokeep.gallery.values import Label, Model, Name, omitted
from biokeep.store import outbox_outputs
from biokeep.store.session import Session

SECRET_PREFIX = "whsec_"
_HOST = r"([A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63}){0,8}\.?|\[[0-9A-Fa-f:.]{2,45}\])"
# The key of install mode is published, and the other is what an unset one looks like.
_KNOWN_OSDP_KEYS = (bytes(range(0x30, 0x40)), bytes(16))


def secret_bytes(secret: str) -> bytes:
    return base64.b64decode(secret.removeprefix(SECRET_PREFIX), validate=True)


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def _secret(secret: str) -> str:
    with suppress(ValueError):
        if secret.startswith(SECRET_PREFIX) and 24 <= len(secret_bytes(secret)) <= 64:
            return secret
    raise ValueError(f"must be {SECRET_PREFIX} and then 24 to 64 bytes in base64")


def _certificates(pem: str) -> str:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, TypeError, ValueError):
        raise ValueError("must be the text of one or more certificates in PEM") from None
    return pem


def _address(address: str) -> str:
    if not 0 < host_and_port(address)[1] < 65536:
        raise ValueError("must end in a port from 1 to 65535")
    return address


def _osdp_key(key: str) -> str:
    if bytes.fromhex(key) in _KNOWN_OSDP_KEYS:
        raise ValueError("is a key that everyone knows; leave it out to get a random one")
    return key


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


_Certificates = Annotated[str, Field(max_length=32_768), AfterValidator(_certificates)]
_Address = Annotated[str, Field(pattern=f"^{_HOST}:[0-9]{{1,5}}$"), AfterValidator(_address)]
_Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=100)]
_Doors = Annotated[list[Name], Field(min_length=1, max_length=1000)]
_Types = Annotated[list[EventType], Field(min_length=1, max_length=3)]


class Webhook(Model):
    url: str = Field(max_length=2000)
    secret: Annotated[str, AfterValidator(_secret)] | None = omitted()
    """`whsec_...`. Left out, one is made, and shown once."""
    ca: _Certificates | None = None
    """In PEM, the authorities to trust in place of the system's."""
    allow_http: bool = False
    """Send names in the clear to another machine."""
    doors: _Doors | None = None
    """Null means every door."""
    events: _Types = Field(["access.granted", "access.denied", "access.logged"])

    @model_validator(mode="after")
    def _safe_url(self) -> Self:
        url = outbound.split(self.url)
        if url.scheme == "http" and not (self.allow_http or _is_loopback(url.hostname or "")):
            raise ValueError("`url` would carry names in the clear; use https, or set `allow_http`")
        return self


class Mqtt(Model):
    broker: _Address
    """`HOST:PORT` of a broker that speaks MQTT 5."""
    tls: bool = True
    ca: _Certificates | None = None
    """In PEM, the authorities to trust in place of the system's."""
    username: Label | None = None
    password: Label | None = omitted()
    """Never shown."""
    prefix: _Topic = "biokeep"
    discovery_prefix: _Topic | None = "homeassistant"
    """Null turns Home Assistant discovery off."""
    doors: _Doors | None = None
    """Null means every door."""
    events: _Types = Field(["access.granted", "access.denied"])

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.ca and not self.tls:
            raise ValueError("`ca` needs `tls`")
        if self.password and not self.username:
            raise ValueError("`password` needs `username`")
        return self


class Osdp(Model):
    door: Name
    serial: Annotated[str, Field(pattern=r"^(/dev/[!-~]{1,200}|COM[0-9]{1,3})$")] | None = None
    """The serial port to the panel. Give one of `serial`, `connect` and `listen`."""
    connect: _Address | None = None
    """`HOST:PORT` of the panel, or of a serial server on its bus."""
    listen: _Address | None = None
    """`HOST:PORT` on which to wait for the panel."""
    baud_rate: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600
    address: int = Field(0, ge=0, le=126)
    key: Annotated[str, Field(pattern=r"^[0-9A-Fa-f]{32}$"), AfterValidator(_osdp_key)] | None = omitted()
    """The secure channel's base key, in hex. Left out, one is made, and shown once."""

    @model_validator(mode="after")
    def _one_line(self) -> Self:
        if sum(line is not None for line in (self.serial, self.connect, self.listen)) != 1:
            raise ValueError("give one of `serial`, `connect` and `listen`")
        return self


class OutputFields(Model):
    webhook: Webhook | None = omitted()
    mqtt: Mqtt | None = omitted()
    osdp: Osdp | None = omitted()
    server: Label | None = None
    """Among several servers, the host name of the only one that may use the output."""


class OutputSettings(OutputFields):
    """What is sealed. It has one of the three kinds."""

    previous_secret: str | None = None
    previous_secret_until: int = 0

    @property
    def kind(self) -> Webhook | Mqtt | Osdp:
        kind = self.webhook or self.mqtt or self.osdp
        assert kind is not None
        return kind

    @property
    def named_doors(self) -> list[str] | None:
        return [self.kind.door] if isinstance(self.kind, Osdp) else self.kind.doors

    @property
    def types(self) -> list[EventType]:
        return ["access.granted"] if isinstance(self.kind, Osdp) else self.kind.events

    def serves(self, door: str) -> bool:
        return self.named_doors is None or door in self.named_doors


parse = lru_cache(maxsize=4096)(OutputSettings.model_validate_json)


def of_door(session: Session, door: str) -> dict[int, OutputSettings]:
    enabled = {row.id: parse(row.document) for row in outbox_outputs.every_output(session) if row.enabled}
    return {output_id: settings for output_id, settings in enabled.items() if settings.serves(door)}
