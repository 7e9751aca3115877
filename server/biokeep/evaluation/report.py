"""One HTML file that holds a whole evaluation and requests nothing."""

import base64
import io
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import jinja2
from PIL import Image

from biokeep.engine.samples import read_samples
from biokeep.evaluation import charts, summary
from biokeep.evaluation.run import Evaluation

THUMBNAIL_PX = 160
LISTED_FILES = 200


def write_report(evaluation: Evaluation, path: Path, title: str, *, pictures: bool = True) -> None:
    """With `pictures`, the worst pairs are shown as thumbnails, and a new file is for its owner alone."""

    @cache
    def thumbnail(row: int) -> str | None:
        capture = evaluation.captures[row]
        sample = read_samples(capture.item.path.read_bytes(), evaluation.engine.modality)[capture.view]
        if sample.picture is None:
            return None
        image = Image.fromarray(sample.pixels("RGB", at_least=THUMBNAIL_PX))
        image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
        image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
        return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()

    page = render_page(
        "report.html",
        title=title,
        evaluation=evaluation,
        subjects=summary.subjects(evaluation),
        headline=summary.headline(evaluation),
        figures=summary.figures(evaluation),
        notes=summary.notes(evaluation),
        charts=charts.draw_charts(evaluation),
        thumbnail=thumbnail if pictures else None,
        listed_files=LISTED_FILES,
    )
    path.touch(0o600 if pictures else 0o666)
    path.write_text(page, encoding="utf-8", errors="replace")


def render_page(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("biokeep.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=summary.percent, interval=summary.interval, count="{:,}".format)
    frame = {"today": datetime.now(UTC).date(), "width": charts.WIDTH, "height": charts.HEIGHT}
    return environment.get_template(template).render(frame | values)
