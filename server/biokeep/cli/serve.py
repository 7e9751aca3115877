"""`biokeep serve`: the REST service."""

import ipaddress
import logging
import signal
import socket
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import click

from biokeep.access import background as access
from biokeep.api import logs
from biokeep.api.admission import DEFAULT_QUEUE
from biokeep.api.app import Api
from biokeep.api.server import Server
from biokeep.cli import installation
from biokeep.gallery import credentials
from biokeep.gallery.callers import COMMAND_LINE, Role
from biokeep.gallery.housekeeping import Housekeeping
from biokeep.gallery.service import Service
from biokeep.osia import background as osia
from biokeep.store.database import SERVER_NAME

_log = logging.getLogger("biokeep.serve")
_PEM = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="Beyond loopback, this needs TLS or --behind-tls-proxy.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 takes any free port.")
@click.option("--tls-cert", type=_PEM, help="The certificate and its chain, as PEM.")
@click.option("--tls-key", type=_PEM, help="The certificate's private key, as PEM.")
@click.option("--behind-tls-proxy", is_flag=True, help="State that only a proxy with TLS can reach the port.")
@click.option(
    "--queue", default=DEFAULT_QUEUE, type=click.IntRange(1, 1024), help="Requests in hand; more get 503."
)
def serve(
    host: str, port: int, tls_cert: Path | None, tls_key: Path | None, behind_tls_proxy: bool, queue: int
) -> None:
    """Run the REST service. The first start makes the key and the schema, and shows an admin key once."""
    if (tls_cert is None) != (tls_key is None):
        raise click.UsageError("--tls-cert and --tls-key go together.")
    if not (tls_cert or behind_tls_proxy or _is_loopback(host)):
        raise click.UsageError(
            f"On {host}, samples and keys would travel in the clear. Give --tls-cert and --tls-key, "
            "or --behind-tls-proxy if a proxy provides TLS."
        )
    forbid_core_dumps()
    logs.to_standard_error()
    with installation.service(SERVER_NAME, create=True) as service:
        housekeeping = Housekeeping(service)
        server = Server(Api(service, housekeeping.ready.is_set, queue), host, port, queue)
        if tls_cert and tls_key:
            server.use_tls(tls_cert, tls_key)
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        _listen(server, host, port)
        threading.Thread(target=server.serve, name="accept").start()
        with ExitStack() as background:
            try:
                _announce(service, server.url)
                for work in (housekeeping.running(), access.running(service), osia.running(service)):
                    background.enter_context(work)
                while not stopping.wait(0.5):
                    pass
                _log.info("stopping")
            finally:
                server.stop()


def _is_loopback(host: str) -> bool:
    try:
        addresses = socket.getaddrinfo(host or None, None, flags=socket.AI_PASSIVE)
    except (socket.gaierror, UnicodeError):
        raise click.BadParameter(f"{host} is not an address of this machine.", param_hint="--host") from None
    return all(ipaddress.ip_address(address[4][0]).is_loopback for address in addresses)


def forbid_core_dumps() -> None:
    """A core dump would put keys and templates on disk."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _listen(server: Server, host: str, port: int) -> None:
    try:
        server.prepare()
    except OSError as error:
        cause = str(error).rpartition("] ")[2].rstrip(")")
        raise click.ClickException(f"cannot listen on {host} port {port}: {cause}") from None


def _announce(service: Service, url: str) -> None:
    if not credentials.listing(service, COMMAND_LINE).keys:
        first = credentials.issue(
            service, COMMAND_LINE, credentials.NewKey(role=Role.ADMIN, label="first start")
        )
        click.echo(f"Admin key, shown only this once: {first.key}")
    click.echo(f"Listening on {url} (the console; API documentation at {url}/docs)")
    for gallery in service.galleries():
        for notice in gallery.notices:
            _log.warning(notice)
