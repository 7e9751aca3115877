"""The published osia-abis.yaml, against the operations and under schemathesis."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from biokeep.api.osia.operations import OPERATIONS
from support.abis import finger
from support.client import ok

# The allow-list is empty, so the server contacts none of the addresses that are made up here.
# Made-up ids and images would stop nearly every request at 400 or 404, so half of the valid ones are mended.
HOOKS = """
import itertools

import schemathesis

from support.abis import finger

turns = itertools.cycle([True, False])
REAL = {"galleryId": "g", "personId": "ada", "encounterId": "1"}
REAL |= {"personIdTarget": "bob", "personIdSource": "eve"}


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.meta is None or case.meta.generation.mode.is_negative or not next(turns):
        return
    case.query = {name: value for name, value in case.query.items() if name not in ("callback", "maxNbCand")}
    case.path_parameters = {name: REAL.get(name, value) for name, value in case.path_parameters.items()}
    if isinstance(case.body, dict) and "/{personId}" not in case.path.partition("identify")[2]:
        real = {name: [finger(1)] for name in case.body if name.startswith("biometricData")}
        real |= {"galleries": ["g"]} if "galleries" in case.body else {}
        case.body = {name: value for name, value in case.body.items() if name != "encryption"} | real
"""


@pytest.fixture
def document(shared):
    return shared / "protocols/osia-abis.yaml"


def test_the_operations_are_those_of_the_published_document(document):
    published = {
        (
            each["operationId"],
            method.upper(),
            path,
            *each["security"][0]["BearerAuth"],
            "404" in each["responses"],
        )
        for path, methods in yaml.load(document.read_bytes(), yaml.CSafeLoader)["paths"].items()
        for method, each in methods.items()
    }
    assert len(published) == 22
    assert published == {
        (each.name, each.method, re.sub("<(.*?)>", r"{\1}", f"/v1{each.path}"), each.scope, each.has_404)
        for each in OPERATIONS
    }


def test_schemathesis_finds_no_breach(document, sqlite_abis, tmp_path, long):
    abis = sqlite_abis
    for seed, person in enumerate(("ada", "bob", "eve"), 1):
        ok(abis.create(person, str(seed), finger(seed)))
    (tmp_path / "hooks.py").write_text(HOOKS)
    environment = os.environ | {"SCHEMATHESIS_HOOKS": "hooks", "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [Path(sys.executable).with_name("schemathesis"), "run", document, "--seed", "1"]
    command += ["--url", f"{abis.api.base_url}/osia", "--header", f"Authorization: Bearer {abis.api.key}"]
    # The document cannot say that an image must hold a face, or that a gallery must exist.
    # The other check wants 401 for a missing token, which the document does not allow.
    command += ["--checks", "all", "--exclude-checks", "positive_data_acceptance,missing_required_header"]
    command += ["--max-examples", "100" if long else "5", "--suppress-health-check", "all"]
    command += ["--phases", "examples,coverage,fuzzing,stateful" if long else "examples,fuzzing"]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    print(run.stdout[-12_000:], run.stderr)
    assert run.returncode == 0
    assert "Tested: 22" in run.stdout
