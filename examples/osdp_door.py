"""A door with an OSDP panel. libosdp's control panel stands in for the site's, and prints what it is told.

    export BIOKEEP_KEY=...   # an admin key
    python examples/osdp_door.py ENROLMENT_PHOTO DOOR_PHOTO [MORE_DOOR_PHOTOS...]

Needs the `osdp` extra, and `biokeep serve` on this machine. What it creates is removed at the end.
"""

import argparse
import os
import socket
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

from biokeep.client import ApiError, Client

try:
    import osdp
except ImportError:
    sys.exit(f"{__doc__}\nError: install biokeep's `osdp` extra first")

NAME = "example-osdp"


class SocketChannel(osdp.Channel):
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        connection.setblocking(False)

    def read(self, max_bytes: int) -> bytes:
        try:
            return self.connection.recv(max_bytes)
        except OSError:
            return b""

    def write(self, buf: bytes) -> int:
        try:
            return self.connection.send(buf)
        except OSError:
            return 0

    def flush(self) -> None:
        pass


def create(admin: Client, cleanup: ExitStack, kind: str, **settings: object) -> dict[str, str]:
    created: dict[str, str] = admin.request("POST", f"/v1/{kind}", {"name": NAME, **settings})
    cleanup.callback(admin.request, "DELETE", f"/v1/{kind}/{NAME}")
    return created


def start_panel(admin: Client, cleanup: ExitStack) -> osdp.ControlPanel:
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(10)
    # For a real panel: {"serial": "/dev/ttyUSB0", "baud_rate": 9600}, and give the panel this key.
    line = {"door": NAME, "address": 1, "connect": f"127.0.0.1:{listener.getsockname()[1]}"}
    key = bytes.fromhex(create(admin, cleanup, "outputs", osdp=line)["secret"])
    channel = SocketChannel(cleanup.enter_context(closing(listener.accept()[0])))
    reader = osdp.PDInfo(1, channel, key, flags=[osdp.LibFlag.EnforceSecure])
    panel = osdp.ControlPanel([reader], osdp.LogLevel.Error)
    panel.start()
    cleanup.callback(panel.teardown)
    for _ in range(100):
        if (status := admin.request("GET", f"/v1/outputs/{NAME}")["status"]) == "ready":
            return panel
        time.sleep(0.1)
    sys.exit(f"The link did not come up: {status}")


def main(url: str, enrolment_photo: Path, door_photos: list[Path]) -> None:
    with Client(url, os.environ["BIOKEEP_KEY"]) as admin, ExitStack() as cleanup:
        create(admin, cleanup, "galleries")
        admin.enroll(NAME, "ada", face=enrolment_photo)
        admin.set_subject(NAME, "ada", cards=["118:1603"], groups=["employees"])
        create(admin, cleanup, "doors", gallery=NAME, policy="face", rules=[{"group": "employees"}])
        panel = start_panel(admin, cleanup)
        device_key = admin.request("POST", "/v1/apikeys", {"role": "device", "door": NAME})["key"]
        with Client(url, device_key) as camera:
            for photo in door_photos:
                decision = camera.decide(NAME, face=photo)
                if read := panel.get_event(1, timeout=1):
                    bits = int.from_bytes(read.data) >> 7
                    heard = f"card {bits >> 16 & 0xFF}:{bits & 0xFFFF}"
                else:
                    heard = "nothing"
                print(f"{photo.name}: {decision.reason}; the panel read {heard}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("enrolment_photo", type=Path)
    parser.add_argument("door_photos", type=Path, nargs="+")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    options = parser.parse_args()
    if "BIOKEEP_KEY" not in os.environ:
        parser.error("set BIOKEEP_KEY to an admin key")
    try:
        main(options.url, options.enrolment_photo, options.door_photos)
    except (ApiError, OSError) as error:
        sys.exit(f"Error: {error}")
