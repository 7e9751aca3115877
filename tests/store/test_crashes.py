"""kill -9 at random moments, and a disk that takes no more. With --long there are 200 kills."""

import itertools
import os
import random
import resource
import subprocess
import sys
import threading
import time

import httpx
import pytest

from support.bulk import fill
from support.client import ok, problem, subject_path
from support.samples import minutiae_of, print_of, template_of

# Runs commands in turn for ever, so that a kill lands in their work and not in Python's start.
LOOP = """
import itertools, sys
from biokeep import cli
from biokeep.cli import db, keys
print(flush=True)
for command in itertools.cycle(sys.argv[1:]):
    cli.main(command.split(), standalone_mode=False)
"""


@pytest.fixture
def moments(long):
    chance = random.Random(9)
    return [chance.uniform(0.05, 0.4) for _ in range(25 if long else 2)]


def kill_commands(site, moment, *commands):
    arguments, environment = [sys.executable, "-c", LOOP, *commands], os.environ | site.environment
    with subprocess.Popen(
        arguments, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        process.stdout.readline()
        time.sleep(moment)
        assert process.poll() is None, process.stdout.read()
        process.kill()


def kill_server(site, moment, request):
    """Repeats `request(api)` from three threads until the server is dead."""
    with site.served() as api:

        def repeat():
            try:
                while True:
                    request(api)
            except httpx.TransportError:
                pass

        threads = [threading.Thread(target=repeat) for _ in range(3)]
        for thread in threads:
            thread.start()
        time.sleep(moment)
        api.process.kill()
        for thread in threads:
            thread.join()


def assert_whole(site, templates_each):
    """Returns the subjects' names."""
    assert site.json("db", "check", "--data")["ok"]
    assert site.json("audit", "verify")["intact"]
    with site.api() as api:
        names = api.names()
        assert ok(api.get("/v1/galleries/g"))["subjects"] == len(names)
    assert site.sql("SELECT count(*) FROM templates") == [(templates_each * len(names),)]
    assert site.sql("SELECT count(sealed) FROM ciphertexts") == [((2 + templates_each) * len(names),)]
    return set(names)


def start(site, subjects=0):
    with site.api() as api:
        api.gallery(face_engine="builtin", duplicates="allow")
        fill(api.service, "g", ((f"s{number}", template_of(1)) for number in range(subjects)))


def test_kills_during_enrolment(site, moments):
    start(site)
    numbers, acknowledged, records = itertools.count(), set(), [minutiae_of(1), minutiae_of(2)]
    for moment in moments:
        kill_server(
            site,
            moment,
            lambda api: acknowledged.add(ok(api.enrol(f"s{next(numbers)}", record=records))["subject"]),
        )
        held = assert_whole(site, templates_each=2)
        assert acknowledged <= held
        assert site.sql("SELECT count(*) FROM audit WHERE action = 'enroll'") == [(len(held),)]
    assert acknowledged


def test_kills_during_erasure(site, moments):
    everyone = 300 * len(moments)
    start(site, everyone)
    numbers, acknowledged = itertools.count(), set()

    def erase(api):
        name = f"s{next(numbers)}"
        ok(api.delete(subject_path(name)))
        acknowledged.add(name)

    for moment in moments:
        kill_server(site, moment, erase)
        held = assert_whole(site, templates_each=1)
        assert not acknowledged & held
        assert site.sql("SELECT count(*) FROM audit WHERE action = 'subject.erase'") == [
            (everyone - len(held),)
        ]
    assert acknowledged


def test_kills_during_rotation(site, moments):
    start(site, 500)
    for moment in moments:
        kill_commands(site, moment, "keys rotate")
        assert len(assert_whole(site, templates_each=1)) == 500
    site.run("keys", "rotate")
    assert site.json("keys", "list")["keys"][-1]["subjects"] == 500


def test_kills_during_migration(site, moments):
    for moment in moments:
        kill_commands(site, moment, "db upgrade", "db downgrade base --yes")
        # A half-made schema would fail to upgrade, or would differ.
        site.run("db", "upgrade")
        assert site.json("db", "check")["ok"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit another process's files")
def test_a_full_disk_loses_nothing_and_heals(sqlite_site, long):
    site, chance = sqlite_site, random.Random(3)
    start(site)
    numbers, held, unlimited = itertools.count(), set(), resource.RLIM_INFINITY
    with site.served() as api:
        for _ in range(200 if long else 5):
            # No file can grow past this size, so a write stops at an arbitrary byte.
            resource.prlimit(api.process.pid, resource.RLIMIT_FSIZE, (chance.randrange(1 << 20), unlimited))
            while (answer := api.enrol(f"s{next(numbers)}", finger=print_of(1))).is_success:
                held.add(answer.json()["subject"])
            assert problem(answer)[0] == 503
            if held and api.delete(subject_path(name := min(held))).is_success:
                held.remove(name)
            resource.prlimit(api.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
            held.add(ok(api.enrol(f"s{next(numbers)}", finger=print_of(1)))["subject"])
            ok(api.delete(subject_path(held.pop())))
        api.process.kill()
    assert assert_whole(site, templates_each=1) == held
