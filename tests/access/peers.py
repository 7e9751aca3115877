"""The other ends, all on this machine: libosdp's control panel, a webhook receiver and Mosquitto."""

import json
import os
import queue
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import osdp
import paho.mqtt.client as paho

from access.doorway import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def certificate(folder):
    """Self-signed, for 127.0.0.1. Returns the paths of it and its key."""
    pem, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", pem, "-keyout", key]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    return pem, key


class Wire(osdp.Channel):
    """The panel's end of the line. While `cut`, nothing passes; while `deaf`, replies are lost."""

    def __init__(self, descriptor):
        self.cut = self.deaf = False
        self.heard = b""
        self.descriptor = descriptor

    def read(self, max_bytes):
        try:
            data = os.read(self.descriptor, max_bytes)
        except OSError:
            return b""
        self.heard += data
        return b"" if self.cut or self.deaf else data

    def write(self, buf):
        with suppress(OSError):
            if not self.cut:
                os.write(self.descriptor, buf)
        return len(buf)

    def flush(self):
        pass


class Panel:
    """`reads` gets (time, bytes, bits) for each card."""

    def __init__(self, end, key, flags=(osdp.LibFlag.EnforceSecure,)):
        os.set_blocking(end.fileno(), False)
        self._end, self.wire, self.reads = end, Wire(end.fileno()), queue.Queue()
        reader = osdp.PDInfo(0, self.wire, key and bytes.fromhex(key), flags=list(flags))
        self.library = osdp.ControlPanel([reader], osdp.LogLevel.Emergency, self._heard)
        self.library.start()

    def _heard(self, _address, event):
        if isinstance(event, osdp.events.CardRead):
            self.reads.put((time.perf_counter(), event.data, event.bits))
        return 0

    def card(self, seconds=2):
        with suppress(queue.Empty):
            return self.reads.get(timeout=seconds)[1:]

    def close(self):
        if self._end:
            self.library.teardown()
            self._end.close()
            self._end = None


class Receiver(ThreadingHTTPServer):
    """Answers with `status`. `taken` has the (headers, body) that it answered with 2xx; `tried` has all."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}/hook"
        self.status, self.tried, self.taken = 204, [], []
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def events(self):
        return [(body["type"], body["data"]["id"]) for body in (json.loads(body) for _, body in self.taken)]

    def handle_error(self, *_):
        pass

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = dict(self.headers, path=self.path), self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        self.server.tried.append(request)
        if status < 300:
            self.server.taken.append(request)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


class Broker:
    """Mosquitto, with a plain port for the tests' own eyes, and one with TLS and a password for biokeep."""

    def __init__(self, folder):
        self.port, self.tls_port, self._configuration = free_port(), free_port(), folder / "mosquitto.conf"
        pem, key = certificate(folder)
        passwords = folder / "passwords"
        subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "biokeep", "sesame"], check=True)
        self._configuration.write_text(
            f"user root\nper_listener_settings true\nlistener {self.port} 127.0.0.1\nallow_anonymous true\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile {pem}\nkeyfile {key}\npassword_file {passwords}\n"
        )
        login = {"username": "biokeep", "password": "sesame"}
        self.settings = {"broker": f"127.0.0.1:{self.tls_port}", "ca": pem.read_text(), **login}
        self.start()

    def start(self):
        self.process = subprocess.Popen(["mosquitto", "-c", self._configuration], stderr=subprocess.DEVNULL)
        until(lambda: accepts(self.port))

    def close(self):
        self.process.kill()
        self.process.wait()


class Subscriber:
    """With a `session`, the broker keeps messages for it while it is away."""

    def __init__(self, broker, session=""):
        self.messages, subscribed = [], threading.Event()
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, session, clean_session=not session)
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", broker.port)
        self.client.subscribe("#", qos=1)
        self.client.loop_start()
        assert subscribed.wait(10)

    def under(self, ending):
        return [message.payload for message in self.messages if message.topic.endswith(ending)]

    def events(self):
        return [(each["event_type"], each["id"]) for each in map(json.loads, self.under("/front/event"))]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
