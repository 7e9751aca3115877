import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from biokeep import cli
from biokeep.evaluation import EvaluationError, Item
from biokeep.evaluation.order import in_time_order
from support.samples import minutiae_of


def evaluate(*arguments):
    return CliRunner().invoke(cli.main, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def test_each_policy_is_replayed_and_impostors_templates_are_counted(tmp_path):
    for finger in range(3):
        for number in range(7):
            (tmp_path / f"f{finger}_{number}.fmr").write_bytes(minutiae_of(finger, number))
    # A wrong label: to the replay, this sample is an impostor that f0 learns.
    (tmp_path / "f1_10.fmr").write_bytes(minutiae_of(0, 9))
    (tmp_path / "f2_11.fmr").write_bytes(minutiae_of(2, 1))
    report = tmp_path / "report.html"
    result = evaluate(tmp_path, "--engine", "finger", "--adaptation", "--json", "--report", report)
    policies = json.loads(result.stdout)["policies"]
    assert json.loads(result.stdout)["samples"] == 22, "the copy counts once"
    assert (policies["off"]["templates_per_subject"], policies["off"]["impostor_share"]) == (1, 0)
    assert policies["plain"]["impostor_share"] == 1 / (3 * policies["plain"]["templates_per_subject"])
    assert policies["plain"]["batches"][0]["impostor_share"] == 0
    assert policies["context"]["templates_per_subject"] < policies["fifo"]["templates_per_subject"] == 4
    assert report.read_text().count("<svg") == 10


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line", ["{}", "./{}", "people/{}", '"C:\\people\\{}"'])
def test_an_order_is_read_as_shells_list_it(encoding, line):
    items = [Item(name, "zoë", Path(name)) for name in ("zoë/1.png", "zoë/2.png")]
    listing = "".join(line.format(item.name) + "\r\n\r\n" for item in reversed(items))
    assert in_time_order(items, listing.encode(encoding)) == items[::-1]
    with pytest.raises(EvaluationError, match="Line 3 of the order"):
        in_time_order(items[1:], listing.encode(encoding))


def test_on_yale_b_context_cuts_the_misses_with_half_the_templates(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("BIOKEEP_MODELS", str(shared / "models"))
    folder = shared / "faces/yaleb"
    rows = [line.split(",") for line in (folder / "lighting.csv").read_text().splitlines()[1:]]
    (tmp_path / "order").write_text("\n".join(row[0] for row in sorted(rows, key=lambda row: float(row[-1]))))
    options = ["--landmarks", "34,48 130,45 81,96 46,148 121,147", "--order", tmp_path / "order"]
    policies = json.loads(evaluate(folder, "--engine", "sface", "--adaptation", "--json", *options).stdout)[
        "policies"
    ]
    off, plain, context = (policies[name] for name in ("off", "plain", "context"))
    assert context["fnmr_at_fmr_0.001"] <= 0.85 * off["fnmr_at_fmr_0.001"]
    assert context["templates_per_subject"] <= plain["templates_per_subject"] / 2
    assert context["impostor_share"] == 0
    assert max(off["fmr"], context["fmr"]) <= 3e-4
