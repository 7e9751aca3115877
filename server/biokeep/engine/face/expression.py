"""Action units of Ekman and Friesen's FACS, and the state of a portrait, from the face mesh."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from biokeep.engine.face import files
from biokeep.engine.face.geometry import Points
from biokeep.engine.face.mesh import FaceMesh, Mesh
from biokeep.engine.face.photo import Photo, values_at
from biorecords.model import codes

State = Literal["neutral", "smiling", "eyes_closed", "mouth_open"]

# Points of the mesh. An eye is its two corners from the picture's left, then its upper and lower lid.
EYES = ((33, 133, 159, 145), (362, 263, 386, 374))
INNER_CORNERS, OUTER_CORNERS = [133, 362], [33, 263]
INNER_BROWS, OUTER_BROWS = [55, 285, 107, 336], [46, 276, 70, 300]
MOUTH_CORNERS, UPPER_LIP, LOWER_LIP = [61, 291], 13, 14
_ACROSS_AN_EYE = np.linspace(-0.4, 0.4, 17) + 1j * np.linspace(-0.15, 0.15, 7)[:, None]

# Each unit's measure on an average face at rest, and where the unit counts as present.
_REST_AND_PRESENT = {
    "AU1": (0.18, 0.225),
    "AU2": (0.135, 0.17),
    "AU4": (0.18, 0.13),
    "AU12": (0.59, 0.69),
    "AU15": (0.02, -0.01),
    "AU25": (0.02, 0.06),
    "AU26": (0.08, 0.16),
    "AU43": (0.125, 0.068),
}
PRESENT = 0.5
_RECORD_CODES = {"neutral": codes.Expression.NEUTRAL, "smiling": codes.Expression.SMILE}
# These editions have a code of their own for a smile that shows the teeth.
_TWO_SMILES = ("iso19794-5:2005", "ansi385:2004")
ADVICE: dict[State, str] = {
    "eyes_closed": "Open your eyes.",
    "mouth_open": "Close your mouth.",
    "smiling": "Keep a neutral expression.",
}


@dataclass(frozen=True)
class Expression:
    """Each action unit runs from 0 to 1."""

    action_units: Mapping[str, float]

    def shows(self, unit: str) -> bool:
        return self.action_units[unit] >= PRESENT

    @property
    def states(self) -> dict[State, bool]:
        """A smile parts the lips and narrows the eyes, so it comes first."""
        shown: dict[State, bool] = {
            "smiling": self.shows("AU12"),
            "mouth_open": self.shows("AU25"),
            "eyes_closed": self.shows("AU43"),
        }
        return shown | {"neutral": not any(shown.values())}

    @property
    def label(self) -> State:
        return next(state for state, shown in self.states.items() if shown)

    @property
    def advice(self) -> list[str]:
        return [advice for state, advice in ADVICE.items() if self.states[state]]

    def to_json(self) -> dict[str, object]:
        return {"label": self.label, "states": self.states, "action_units": self.action_units}

    def record_code(self, format: str) -> codes.Expression:
        """For ISO/IEC 19794-5, which has no code for closed eyes or an open mouth."""
        code = _RECORD_CODES.get(self.label)
        if code is None:
            return codes.NO_EXPRESSION
        if self.label == "smiling" and self.shows("AU25") and format in _TWO_SMILES:
            code |= codes.Expression.JAW_OPEN
        return code | codes.Expression.SPECIFIED


def read(photo: Photo, landmarks: Points) -> Expression | None:
    """None if the face mesh does not take it for a face."""
    mesh = files.loaded(files.FACE_MESH, FaceMesh)(photo, landmarks)
    if mesh is None:
        return None
    units = {}
    for unit, measure in _measures(mesh).items():
        rest, present = _REST_AND_PRESENT[unit]
        units[unit] = round(float(np.clip(PRESENT * (measure - rest) / (present - rest), 0, 1)), 2)
    return Expression(units)


def _measures(mesh: Mesh) -> dict[str, float]:
    x, y = mesh.frontal.real, mesh.frontal.imag
    inner_brows = y[INNER_CORNERS].mean() - y[INNER_BROWS].mean()
    corners = y[MOUTH_CORNERS].mean()
    lips_apart = y[LOWER_LIP] - y[UPPER_LIP]
    return {
        "AU1": inner_brows,
        "AU2": y[OUTER_CORNERS].mean() - y[OUTER_BROWS].mean(),
        "AU4": inner_brows,
        "AU12": np.ptp(x[MOUTH_CORNERS]) + 2 * (y[UPPER_LIP] - corners),
        "AU15": (y[UPPER_LIP] + y[LOWER_LIP]) / 2 - corners,
        "AU25": lips_apart,
        "AU26": lips_apart,
        "AU43": sum(_openness(mesh, *eye) for eye in EYES) / 2,
    }


def _openness(mesh: Mesh, left: int, right: int, upper: int, lower: int) -> float:
    """The mesh never quite shuts a lid, and some open eyes are narrow. So the iris must be missing too.

    An iris has upright edges, where a shut eye has only the level line of its lashes.
    """
    lids = (mesh.frontal[lower] - mesh.frontal[upper]).imag / (mesh.frontal[right] - mesh.frontal[left]).real
    width, centre = mesh.points[right] - mesh.points[left], (mesh.points[upper] + mesh.points[lower]) / 2
    eye = values_at(mesh.grey, centre + width * _ACROSS_AN_EYE)
    upright, level = np.abs(eye[:, 2:] - eye[:, :-2]).mean(), np.abs(eye[2:] - eye[:-2]).mean()
    return float(lids * upright / (upright + level + 1e-3))
