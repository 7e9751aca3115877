"""A picture of a comparison."""

import cv2
import numpy as np

from biokeep.engine.finger import matching
from biokeep.engine.finger.arrays import Array, Pixels
from biokeep.engine.finger.template import Template
from biorecords import pictures

PANEL_SIDE = 640
MARGIN = 16
PAPER = 255
UNPAIRED = (110, 110, 110)
PAIR_COLOURS = [(0, 114, 178), (213, 94, 0), (0, 140, 100), (170, 50, 150)]


def comparison_png(
    probe: Template,
    reference: Template,
    probe_picture: bytes | None = None,
    reference_picture: bytes | None = None,
) -> bytes:
    """Probe on the left, reference on the right. Paired minutiae are joined; the others are grey.

    Even strangers have a best pairing, so only the score says whether the prints match.
    """
    scale = min(PANEL_SIDE / max(*probe.size, *reference.size, 1), 2)
    panels = [_panel(probe, probe_picture, scale), _panel(reference, reference_picture, scale)]
    lefts = [MARGIN, panels[0].shape[1] + 2 * MARGIN]
    shape = (max(map(len, panels)) + 2 * MARGIN, lefts[1] + panels[1].shape[1] + MARGIN, 3)
    canvas = np.full(shape, PAPER - 25, np.uint8)
    marks = []
    for template, panel, left in zip((probe, reference), panels, lefts, strict=True):
        canvas[MARGIN : MARGIN + len(panel), left : left + panel.shape[1]] = panel[..., None]
        marks.append(template.minutiae[:, :3] * (scale, scale, 1) + (left, MARGIN, 0))
        for mark in marks[-1]:
            _draw_minutia(canvas, mark, UNPAIRED, 1)
    joined = canvas.copy()
    for number, (i, j) in enumerate(matching.explain(probe, reference)[0]):
        colour = PAIR_COLOURS[number % len(PAIR_COLOURS)]
        cv2.line(joined, _point(marks[0][i]), _point(marks[1][j]), colour, 1, cv2.LINE_AA)
        for layer in (canvas, joined):
            _draw_minutia(layer, marks[0][i], colour, 2)
            _draw_minutia(layer, marks[1][j], colour, 2)
    blended = np.asarray(cv2.addWeighted(canvas, 0.45, joined, 0.55, 0), np.uint8)
    return pictures.encode(blended, pictures.PictureCodec.PNG)


def _panel(template: Template, picture: bytes | None, scale: float) -> Pixels:
    width, height = (max(round(side * scale), 1) for side in template.size)
    if picture is None:
        return np.full((height, width), PAPER, np.uint8)
    pixels = cv2.resize(pictures.decode(picture, "L"), (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(PAPER - (PAPER - pixels) // 2, np.uint8)


def _draw_minutia(canvas: Pixels, mark: Array, colour: tuple[int, int, int], thickness: int) -> None:
    pointing = np.array([np.cos(mark[2]), np.sin(mark[2])])
    cv2.circle(canvas, _point(mark), 6, colour, thickness, cv2.LINE_AA)
    tail = _point(mark[:2] + 6 * pointing), _point(mark[:2] + 20 * pointing)
    cv2.line(canvas, *tail, colour, thickness, cv2.LINE_AA)


def _point(place: Array) -> tuple[int, int]:
    return round(float(place[0])), round(float(place[1]))
