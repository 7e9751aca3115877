"""Webhooks, signed by the Standard Webhooks scheme."""

import base64
import hmac
import json
from http import HTTPStatus

from biokeep import clock, outbound
from biokeep.access.links.base import READY, GoneError, Link, LinkError, Parcel, cause
from biokeep.access.output_settings import OutputSettings, Webhook, secret_bytes


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode() + body
    return "v1," + base64.b64encode(hmac.digest(secret_bytes(secret), signed, "sha256")).decode()


class WebhookLink(Link):
    def __init__(self, webhook: Webhook, settings: OutputSettings, identity: str) -> None:
        self._webhook, self._settings, self._identity = webhook, settings, identity

    def send(self, parcel: Parcel) -> None:
        data, webhook = parcel.event.model_dump(mode="json"), self._webhook
        body = json.dumps(
            {"type": data.pop("type"), "timestamp": data.pop("timestamp"), "data": data}
        ).encode()
        headers = self._headers(parcel, body)
        try:
            reply = outbound.exchange(
                "POST", webhook.url, body, headers, timeout_s=parcel.seconds_left(), authorities=webhook.ca
            )
        except outbound.UnreachableError as error:
            self.status = cause(error.__cause__) if isinstance(error.__cause__, OSError) else "no answer came"
            raise LinkError(self.status) from None
        if not reply.succeeded:
            self.status = f"the receiver answered {reply.status}"
            raise (GoneError if reply.status == HTTPStatus.GONE else LinkError)(self.status)
        self.status = READY

    def _headers(self, parcel: Parcel, body: bytes) -> dict[str, str]:
        now, settings = clock.now_ms(), self._settings
        message_id = f"msg_{self._identity}_{parcel.event.id}_{parcel.event.type.removeprefix('access.')}"
        previous = settings.previous_secret if now < settings.previous_secret_until else None
        secrets = [secret for secret in (self._webhook.secret, previous) if secret]
        return {
            "Content-Type": "application/json",
            "Connection": "close",
            "webhook-id": message_id,
            "webhook-timestamp": str(now // 1000),
            "webhook-signature": " ".join(signature(each, message_id, now // 1000, body) for each in secrets),
        }
