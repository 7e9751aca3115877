"""Shows a door in Home Assistant, through the broker that its MQTT integration uses.

    export BIOKEEP_KEY=...   # an admin key
    export MQTT_PASSWORD=...
    python examples/home_assistant.py GALLERY DOOR homeassistant.local:8883 --username biokeep --ca ca.pem

Creates the door if need be, for everyone in the gallery, and prints its camera's key and an automation.
"""

import argparse
import os
import re
import sys
import time
from pathlib import Path

from biokeep.client import ApiError, Client

AUTOMATION = """\
alias: Unlock {door}
triggers:
  - trigger: mqtt
    topic: biokeep/doors/{door}/event
conditions:
  - "{{{{ trigger.payload_json.event_type == 'granted' }}}}"
  - "{{{{ now() < as_datetime(trigger.payload_json.expires_at) }}}}"
actions:
  - action: lock.unlock
    target:
      entity_id: lock.{entity}
"""


def put(admin: Client, kind: str, name: str, settings: dict[str, object], again: dict[str, object]) -> None:
    """Create it, or apply `again` to the one that a former run made."""
    try:
        admin.request("POST", f"/v1/{kind}", {"name": name, **settings})
    except ApiError as error:
        if not error.code.endswith("_exists"):
            raise
        admin.request("PATCH", f"/v1/{kind}/{name}", again)


def main(options: argparse.Namespace) -> None:
    mqtt = {
        "broker": options.broker,
        "tls": not options.no_tls,
        "ca": options.ca.read_text() if options.ca else None,
        "username": options.username,
        "password": os.environ.get("MQTT_PASSWORD"),
    }
    with Client(options.url, os.environ["BIOKEEP_KEY"]) as admin:
        put(admin, "doors", options.door, {"gallery": options.gallery, "rules": [{"group": "*"}]}, {})
        put(admin, "outputs", "home-assistant", {"mqtt": mqtt}, {"mqtt": mqtt})
        for _ in range(50):
            time.sleep(0.1)
            if (status := admin.request("GET", "/v1/outputs/home-assistant")["status"]) == "ready":
                break
        else:
            sys.exit(f"The broker is not connected: {status}")
        key = admin.request("POST", "/v1/apikeys", {"role": "device", "door": options.door})["key"]
    print(f"Home Assistant now has a device named {options.door}. Its camera asks for a decision with:\n")
    address = f"{options.url}/v1/doors/{options.door}/decide"
    print(f'curl -H "Authorization: Bearer {key}" -F face=@photo.jpg {address}')
    print("\nTo unlock on a grant, add this automation, with your lock's entity id:\n")
    print(AUTOMATION.format(door=options.door, entity=re.sub(r"\W", "_", options.door.lower())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gallery")
    parser.add_argument("door")
    parser.add_argument("broker", metavar="HOST:PORT")
    parser.add_argument("--username")
    parser.add_argument("--ca", type=Path, help="the authority that signed the broker's certificate")
    parser.add_argument("--no-tls", action="store_true", help="names then travel in the clear")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    options = parser.parse_args()
    if "BIOKEEP_KEY" not in os.environ:
        parser.error("set BIOKEEP_KEY to an admin key")
    try:
        main(options)
    except (ApiError, OSError) as error:
        sys.exit(f"Error: {error}")
