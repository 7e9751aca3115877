"""The research faces that the face benchmarks read, and which of them may be used for fitting."""

import argparse
import csv
import os
from pathlib import Path

import numpy as np

from biokeep.evaluation import Item

HELD_OUT_FOLDS = {1, 2}
# Model-labelled: each pair of LFW names holds pictures of one person, so they are not impostors.
SAME_PERSON = {
    "Martha_Bowen": "Gabrielle_Rose",
    "Hasan_Wirayuda": "Hassan_Wirajuda",
    "Chyung_Dai-chul": "Dai_Chul_Chyung",
    "Flor_Montulo": "Nora_Bendijo",
    "Cristina_Fernandez": "Cristina_Kirchner",
}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the research data")
    parser.add_argument("--engine", nargs="+", choices=["sface", "builtin"], default=["sface", "builtin"])
    return parser


class Faces:
    def __init__(self, shared: Path) -> None:
        os.environ.setdefault("BIOKEEP_MODELS", str(shared / "models"))
        self.folder = shared / "faces"
        with (self.folder / "lfw/pairs.csv").open(newline="") as file:
            self.held_out_pairs = [row for row in csv.DictReader(file) if int(row["fold"]) in HELD_OUT_FOLDS]
        self.held_out_names = {row[side] for row in self.held_out_pairs for side in "ab"}
        self._held_out_people = {name.split("/")[0] for name in self.held_out_names}

    def items(self, collection: str) -> list[Item]:
        paths = sorted((self.folder / collection).glob("*/*.*"))
        return [Item(f"{path.parent.name}/{path.name}", path.parent.name, path) for path in paths]

    def is_held_out(self, item: Item) -> bool:
        return item.person in self._held_out_people

    def training(self) -> list[Item]:
        return [item for item in self.items("lfw") if not self.is_held_out(item)]


def impostor_labels(items: list[Item]) -> np.ndarray:
    return np.array([SAME_PERSON.get(item.person, item.person) for item in items])
