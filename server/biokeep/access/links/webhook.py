"""Webhooks, signed by the Standard Webhooks scheme. http.client follows no redirect and uses no proxy."""

import base64
import hmac
import http.client
import json
import ssl
from contextlib import closing
from functools import cached_property
from http import HTTPStatus
from urllib.parse import urlsplit

from biokeep import clock
from biokeep.access.links.base import READY, GoneError, Link, LinkError, Parcel, cause, drop_unsent_on_close
from biokeep.access.output_settings import OutputSettings, Webhook, secret_bytes


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode() + body
    return "v1," + base64.b64encode(hmac.digest(secret_bytes(secret), signed, "sha256")).decode()


class WebhookLink(Link):
    def __init__(self, webhook: Webhook, settings: OutputSettings, identity: str) -> None:
        self._webhook, self._settings, self._identity = webhook, settings, identity
        self._url = urlsplit(webhook.url)

    def send(self, parcel: Parcel) -> None:
        try:
            status = self._post(parcel)
        except OSError as error:
            self.status = cause(error)
            raise
        except http.client.HTTPException:
            self.status = "the answer is not HTTP"
            raise LinkError(self.status) from None
        if not 200 <= status < 300:
            self.status = f"the receiver answered {status}"
            raise (GoneError if status == HTTPStatus.GONE else LinkError)(self.status)
        self.status = READY

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context(cadata=self._webhook.ca)

    def _connection(self, seconds: float) -> http.client.HTTPConnection:
        if self._url.scheme == "https":
            return http.client.HTTPSConnection(self._url.netloc, timeout=seconds, context=self._tls)
        return http.client.HTTPConnection(self._url.netloc, timeout=seconds)

    def _post(self, parcel: Parcel) -> int:
        event, url = parcel.event, self._url
        data = event.model_dump(mode="json")
        body = json.dumps(
            {"type": data.pop("type"), "timestamp": data.pop("timestamp"), "data": data}
        ).encode()
        with closing(self._connection(parcel.seconds_left())) as connection:
            connection.connect()
            drop_unsent_on_close(connection.sock)
            # Looking up the name and connecting may have taken all the time.
            connection.sock.settimeout(parcel.seconds_left())
            target = (url.path or "/") + (f"?{url.query}" if url.query else "")
            connection.request("POST", target, body, self._headers(parcel, body))
            with connection.getresponse() as response:
                return response.status

    def _headers(self, parcel: Parcel, body: bytes) -> dict[str, str]:
        now, settings = clock.now_ms(), self._settings
        message_id = f"msg_{self._identity}_{parcel.event.id}_{parcel.event.type.removeprefix('access.')}"
        previous = settings.previous_secret if now < settings.previous_secret_until else None
        secrets = [secret for secret in (self._webhook.secret, previous) if secret]
        return {
            "Content-Type": "application/json",
            "User-Agent": "biokeep",
            "Connection": "close",
            "webhook-id": message_id,
            "webhook-timestamp": str(now // 1000),
            "webhook-signature": " ".join(signature(each, message_id, now // 1000, body) for each in secrets),
        }
