"""schemathesis against the served OpenAPI document."""

import subprocess
import sys
from pathlib import Path

from support.client import ok
from support.samples import print_of

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Half of the operations would otherwise find no gallery or subject, and stop at 404.
CONFIGURATION = """
[parameters]
"path.gallery" = "g"
"path.subject" = "ada"
"""


def test_no_request_gets_a_5xx_or_an_undocumented_answer(site, tmp_path, long):
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    with site.served() as api:
        api.gallery(face_engine="builtin")
        ok(api.enrol("ada", finger=print_of(1)))
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.base_url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {api.key}", "--checks", CHECKS, "--seed", "1"]
        command += ["--max-examples", "100" if long else "5", "--suppress-health-check", "all"]
        command += ["--phases", "examples,coverage,fuzzing" if long else "examples,fuzzing"]
        # An output would make the server connect to a made-up host.
        command += ["--exclude-path-regex", "^/v1/outputs"]
        # Erasures come last, so that the other operations have something to work on.
        for chosen in ("--exclude-method", "--include-method"):
            run = subprocess.run([*command, chosen, "DELETE"], cwd=tmp_path, capture_output=True, text=True)
            assert run.returncode == 0, run.stdout[-6000:] + run.stderr
