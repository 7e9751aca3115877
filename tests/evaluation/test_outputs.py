import csv
import json
import re
from html.parser import HTMLParser

import pytest

from biokeep.evaluation import evaluate
from biokeep.evaluation.report import write_report
from biokeep.evaluation.scores_csv import write_scores
from biokeep.evaluation.summary import percent, to_json, to_text


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_csv_holds_every_pair_and_no_formula(engine, folder, save, tmp_path):
    names = ['=SUM(1,"2")', "@Zo\u00eb;=1", " -1", "+1"]
    for person, name in enumerate(names):
        (folder / f"p{person}").rename(folder / name)
    save("+1/blank.png", 0, 0, contrast=0)
    result = evaluate(engine, folder)
    write_scores(result, tmp_path / "scores.csv")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 13 * 12 / 2
    assert {row["probe_person"] for row in rows} == {f"'{name}" for name in names}
    assert all((row["genuine"] == "1") == (row["probe_person"] == row["reference_person"]) for row in rows)
    assert sum(row["score"] == "" for row in rows) == 12
    first, second = (capture.template for capture in result.captures[:2])
    assert float(rows[0]["score"]) == pytest.approx(engine.compare(first, second))


def test_the_report_stands_alone_and_names_stay_text(engine, folder, save, tmp_path):
    (folder / "p0").rename(folder / "<script>")
    save("<script>/<i>.png", 0, 0, contrast=0)
    write_report(evaluate(engine, folder), tmp_path / "report.html", "<iframe>")
    page = Page(tmp_path / "report.html")
    assert page.tags.count("svg") == 6
    assert page.tags.count("img") > 8
    assert not {"script", "iframe"} & set(page.tags)
    assert "<script>/<i>.png" in page.text
    assert all(link.startswith("data:") for link in page.links)
    assert not re.search(r"url\(|@import|https?:", page.text)
    assert (tmp_path / "report.html").stat().st_mode & 0o077 == 0


def test_the_report_can_leave_out_the_pictures(engine, folder, tmp_path):
    write_report(evaluate(engine, folder), tmp_path / "report.html", "set", pictures=False)
    assert "img" not in Page(tmp_path / "report.html").tags


@pytest.mark.parametrize("contrasts", [(30, 30, 30), (30, 0, 30), (3, 3, 3)])
def test_the_smallest_sets_give_every_output(engine, save, tmp_path, contrasts):
    for shot, (person, contrast) in enumerate(zip((0, 0, 1), contrasts, strict=True)):
        save(f"{person}_{shot}.png", person, shot, contrast)
    result = evaluate(engine, tmp_path / "set")
    write_report(result, tmp_path / "report.html", "set", pictures=False)
    assert not re.search(r"\b(nan|inf|None)\b", (tmp_path / "report.html").read_text() + to_text(result))
    assert json.loads(json.dumps(to_json(result), allow_nan=False))["eer"] == (0 in contrasts)


def test_notes_point_at_wrong_labels_and_twin_files(engine, folder, save):
    for shot in range(3):
        save(f"p0 again/{shot}.png", 0, shot + 10)
    save("p1/0.bmp", 1, 20)
    text = to_text(evaluate(engine, folder))
    assert "Look for wrong labels" in text
    assert "p1/0.*" in text


@pytest.mark.parametrize(
    ("rate", "text"),
    [(0, "0%"), (1, "100%"), (0.1, "10%"), (0.0759, "7.6%"), (1.26e-6, "0.00013%"), (0.99962, "99.962%")],
)
def test_percent_keeps_small_differences(rate, text):
    assert percent(rate) == text
