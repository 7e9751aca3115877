"""schemathesis against the served OpenAPI document."""

import subprocess
import sys
from pathlib import Path

from biokeep.api.app import Api
from support.client import ok
from support.samples import print_of

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Half of the operations would otherwise find no gallery or subject, and stop at 404.
CONFIGURATION = """
[parameters]
"path.gallery" = "g"
"path.subject" = "ada"
"""


def test_every_operation_is_described(sqlite_api):
    paths = ok(sqlite_api.get("/openapi.json"))["paths"]
    served = {
        (rule.rule.replace("<", "{").replace(">", "}"), method.lower())
        for rule in Api(sqlite_api.service, lambda: True).url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/v1/")
    }
    assert served <= {(path, method) for path in paths for method in paths[path]}
    parameters = paths["/v1/events/stream"]["get"]["parameters"]
    assert {each["name"] for each in parameters} == {"gallery", "door", "after", "Last-Event-ID"}


def test_the_api_loads_no_engine_until_one_is_needed():
    script = "import sys, biokeep.api.app; print(*{'numba', 'openvino'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_no_request_gets_a_5xx_or_an_undocumented_answer(site, tmp_path, long):
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    with site.served() as api:
        api.gallery(face_engine="builtin")
        ok(api.enrol("ada", finger=print_of(1)))
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.base_url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {api.key}", "--checks", CHECKS, "--seed", "1"]
        command += ["--max-examples", "100" if long else "5", "--suppress-health-check", "all"]
        command += ["--phases", "examples,coverage,fuzzing" if long else "examples,fuzzing"]
        # An output would make the server connect to a made-up host, and a stream has no end.
        command += ["--exclude-path-regex", "^/v1/(outputs|events/stream)"]
        # Erasures come last, so that the other operations have something to work on.
        for chosen in ("--exclude-method", "--include-method"):
            run = subprocess.run([*command, chosen, "DELETE"], cwd=tmp_path, capture_output=True, text=True)
            assert run.returncode == 0, run.stdout[-6000:] + run.stderr
