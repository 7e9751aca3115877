"""Every pair's score, as a CSV file that is safe to open in a spreadsheet."""

import math
from pathlib import Path

from biokeep.evaluation.run import Evaluation

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_scores(evaluation: Evaluation, path: Path) -> None:
    """One row per unordered pair. The score is empty if either sample gave no template."""
    names = [_cell(capture.item.name) for capture in evaluation.captures]
    people = [_cell(capture.item.person) for capture in evaluation.captures]
    # Excel needs the byte order mark to read UTF-8; scripts are better off without it.
    encoding = "utf-8" if "".join(names + people).isascii() else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        file.write("probe,reference,probe_person,reference_person,genuine,score\r\n")
        for row, (probe, person) in enumerate(zip(names, people, strict=True)):
            later = slice(row + 1, None)
            scores = (
                "" if math.isnan(each) else f"{each:.7g}"
                for each in evaluation.pairs.scores[row, later].tolist()
            )
            genuine = evaluation.pairs.same[row, later].astype(int).tolist()
            file.writelines(
                f"{probe},{reference},{person},{other},{same},{score}\r\n"
                for reference, other, same, score in zip(
                    names[later], people[later], genuine, scores, strict=True
                )
            )


def _cell(text: str) -> str:
    """Quoted once per sample, where the csv module would quote it again in each of millions of rows."""
    guard = "'" if text.lstrip().startswith(_FORMULA_STARTS) else ""
    return '"' + guard + text.replace('"', '""') + '"'
