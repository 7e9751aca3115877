"""MQTT 5, with Home Assistant discovery.

A grant goes at QoS 0, which a broker neither queues nor repeats. Each connection has a client of its own,
since paho would send what one connection left unfinished over the next.
"""

import json
import math
import socket
import ssl
import threading
import time
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, cast

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from biokeep.access.event import OPENS_FOR_MS
from biokeep.access.links.base import (
    READY,
    Link,
    LinkError,
    Parcel,
    UnconfirmedError,
    cause,
)
from biokeep.access.output_settings import Mqtt, host_and_port
from biokeep.outbound import drop_unsent_on_close

_KEEPALIVE_S = 15
_RECONNECT_S = 1
_GOODBYE_S = 1
_MESSAGE_IDS = 65_535


class _TlsSocket(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        """paho leaves the socket open when this fails."""
        try:
            super().do_handshake(block)
        except OSError:
            self.close()
            raise


@lru_cache(maxsize=64)
def _tls(authorities: str | None) -> ssl.SSLContext:
    """Loading the system's certificates takes as long as a decision."""
    context = ssl.create_default_context(cadata=authorities)
    context.sslsocket_class = _TlsSocket
    return context


class _Connection:
    """Set `on_message` and `on_connect` on `client`, and then `open` it."""

    def __init__(self, mqtt: Mqtt, identity: str) -> None:
        self.ended, self._mqtt = threading.Event(), mqtt
        self._answers: dict[int, ReasonCode | None] = {}
        self._answered = threading.Condition()
        self.client = paho.Client(
            CallbackAPIVersion.VERSION2,
            f"biokeep{identity}",
            protocol=paho.MQTTv5,
            reconnect_on_failure=False,
        )
        self.client.on_disconnect = lambda *_: self.ended.set()
        self.client.on_publish = lambda _client, _data, mid, code, _more: self._note(mid, code)
        self.client.on_unsubscribe = lambda _client, _data, mid, *_: self._note(mid, None)

    def open(self) -> None:
        mqtt = self._mqtt
        if mqtt.tls:
            self.client.tls_set_context(_tls(mqtt.ca))
        if mqtt.username:
            self.client.username_pw_set(mqtt.username, mqtt.password)
        self.client.will_set(f"{mqtt.prefix}/available", "offline", qos=1, retain=True)
        self.client.connect(*host_and_port(mqtt.broker), _KEEPALIVE_S, clean_start=True)
        self._socket = cast(socket.socket, self.client.socket())
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        drop_unsent_on_close(self._socket)
        self.client.loop_start()

    def abort(self) -> None:
        """The broker then publishes the last will."""
        with suppress(OSError):
            # Not the TLS socket's own method, which paho's thread would trip over.
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
        self.ended.set()

    def close(self) -> None:
        self.abort()
        self.client.loop_stop()
        self._socket.close()

    def publish(self, topic: str, payload: str, deadline: float, **options: Any) -> None:
        refusal = self._await(self.client.publish(topic, payload, **options).mid, deadline)
        if refusal and refusal.is_failure:
            raise LinkError(f"the broker refused the message: {refusal}")

    def round_trip(self, deadline: float) -> None:
        """The broker has then handled all that was sent before. No subscriber sees this."""
        self._await(self.client.unsubscribe(f"{self._mqtt.prefix}/none")[1], deadline)

    def _note(self, mid: int, code: ReasonCode | None) -> None:
        with self._answered:
            self._answers[mid] = code
            # Message ids come round again, and nobody collects the answers to retained messages.
            self._answers.pop((mid + _MESSAGE_IDS // 2) % _MESSAGE_IDS + 1, None)
            self._answered.notify_all()

    def _await(self, mid: int | None, deadline: float) -> ReasonCode | None:
        with self._answered:
            if mid and self._answered.wait_for(lambda: mid in self._answers, deadline - time.monotonic()):
                return self._answers.pop(mid)
        self.abort()
        raise LinkError("the broker did not answer in time")


class MqttLink(Link):
    status = "connecting"

    def __init__(self, mqtt: Mqtt, identity: str) -> None:
        self._mqtt, self._identity = mqtt, identity
        self._available = f"{mqtt.prefix}/available"
        self._doors: dict[int, str] | None = None
        self._configs: dict[str, str] = {}
        self._connection: _Connection | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, name="mqtt", daemon=True)

    def send(self, parcel: Parcel) -> None:
        event, connection = parcel.event, self._connection
        if connection is None or connection.ended.is_set():
            raise LinkError("the connection was lost" if self.status == READY else self.status)
        name = event.type.removeprefix("access.")
        topic = f"{self._mqtt.prefix}/doors/{event.door}/{'log' if name == 'logged' else 'event'}"
        payload = json.dumps({"event_type": name, **event.model_dump(mode="json")})
        if name != "granted":
            connection.publish(topic, payload, parcel.deadline, qos=1)
            return
        # A stalled broker would read the grant whenever it wakes up.
        connection.round_trip(parcel.deadline)
        expiry = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        expiry.MessageExpiryInterval = min(math.ceil(parcel.seconds_left()), OPENS_FOR_MS // 1000)
        try:
            connection.publish(topic, payload, parcel.deadline, properties=expiry)
            connection.round_trip(parcel.deadline)
        except LinkError as error:
            raise UnconfirmedError(str(error)) from None

    def show_doors(self, doors: dict[int, str]) -> None:
        if doors == self._doors:
            return
        self._doors, before = doors, self._configs
        if self._mqtt.discovery_prefix:
            self._configs = {self._config_topic(row): self._config(row, name) for row, name in doors.items()}
        if self._thread.ident is None:
            # Only now: until the doors are known, every retained entity would look like a leftover.
            self._thread.start()
        elif connection := self._connection:
            self._retain(connection.client, dict.fromkeys(before, "") | self._configs)

    def close(self) -> None:
        self._closing.set()
        if connection := self._connection:
            with suppress(LinkError):
                connection.round_trip(time.monotonic() + _GOODBYE_S)
            connection.abort()
            self._thread.join(_GOODBYE_S)

    def _keep_connected(self) -> None:
        while not self._closing.is_set():
            connection = _Connection(self._mqtt, self._identity)
            connection.client.on_connect = partial(self._greet, connection)
            connection.client.on_message = self._hear
            try:
                connection.open()
            except OSError as error:
                self.status = f"cannot connect: {cause(error)}"
            else:
                while not (connection.ended.wait(_RECONNECT_S) or self._closing.is_set()):
                    pass
                self._connection = None
                connection.close()
                if not self.status.startswith("the broker refused"):
                    self.status = "the broker closed the connection"
            self._closing.wait(_RECONNECT_S)

    def _greet(self, connection: _Connection, client: paho.Client, *answer: Any) -> None:
        _data, _flags, code, _properties = answer
        if code.is_failure:
            self.status = f"the broker refused the connection: {code}"
            return
        self._connection, self.status = connection, READY
        self._retain(client, {self._available: "online"} | self._configs)
        if self._mqtt.discovery_prefix:
            client.subscribe([(f"{self._mqtt.discovery_prefix}/status", 0), (self._config_topic("+"), 0)])

    def _hear(self, client: paho.Client, _data: object, message: paho.MQTTMessage) -> None:
        if message.topic.endswith("/status"):
            if message.payload == b"online":
                self._retain(client, self._configs)
        elif message.payload and message.topic not in self._configs:
            self._retain(client, {message.topic: ""})

    def _retain(self, client: paho.Client, payloads: dict[str, str]) -> None:
        for topic, payload in payloads.items():
            client.publish(topic, payload, retain=True)

    def _config_topic(self, door_id: int | str) -> str:
        return f"{self._mqtt.discovery_prefix}/event/biokeep_{self._identity}/{door_id}/config"

    def _config(self, door_id: int, name: str) -> str:
        unique_id = f"biokeep_{self._identity}_{door_id}"
        return json.dumps(
            {
                "name": "Access",
                "unique_id": unique_id,
                "state_topic": f"{self._mqtt.prefix}/doors/{name}/event",
                "event_types": ["granted", "denied"],
                "availability_topic": self._available,
                "icon": "mdi:door",
                "device": {"identifiers": [unique_id], "name": name, "manufacturer": "biokeep"},
                "origin": {"name": "biokeep"},
            }
        )
