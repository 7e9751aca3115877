"""Moves people in from another vendor's standard records, with their cards and groups.

    export BIOKEEP_KEY=...   # an operator key
    python examples/move_gallery.py GALLERY people.csv

people.csv has a row for each person. Files are found beside it, and `|` separates several values:

    subject,records,cards,groups
    ada,ada-right.fmr|ada-face.fac,118:1603,employees|lab

It can be run again after a failure: a sample that a subject has already is not stored twice.
"""

import argparse
import csv
import os
import sys
from pathlib import Path

from biokeep.client import ApiError, Client, SubjectFields


def people(manifest: Path) -> list[dict[str, str]]:
    """Spreadsheets may write a byte order mark, semicolons or tabs, and capitals in the header."""
    lines = manifest.read_text(encoding="utf-8-sig").splitlines() or [""]
    header, *rows = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
    names = [name.strip().lower() for name in header]
    if not {"subject", "records"} <= set(names):
        sys.exit(f"Error: {manifest} needs the columns `subject` and `records`")
    return [dict(zip(names, map(str.strip, row), strict=False)) for row in rows if any(row)]


def values(cell: str) -> list[str]:
    return [value.strip() for value in cell.split("|") if value.strip()]


def move(client: Client, gallery: str, folder: Path, person: dict[str, str]) -> int:
    subject, records = person.get("subject", ""), values(person.get("records", ""))
    enrolment = client.enroll(gallery, subject, record=[folder / name for name in records])
    for part in enrolment.ignored or ():
        print(f"{subject}: left out {part}", file=sys.stderr)
    access = SubjectFields()
    if "cards" in person:
        access["cards"] = values(person["cards"])
    if "groups" in person:
        access["groups"] = values(person["groups"])
    client.set_subject(gallery, subject, **access)
    return len(enrolment.templates)


def main(url: str, gallery: str, manifest: Path) -> int:
    everyone, moved, templates = people(manifest), 0, 0
    with Client(url, os.environ["BIOKEEP_KEY"]) as client:
        client.request("GET", f"/v1/galleries/{gallery}")
        for person in everyone:
            try:
                templates += move(client, gallery, manifest.parent, person)
                moved += 1
            except (ApiError, FileNotFoundError) as error:
                print(f"{person.get('subject')}: {error}", file=sys.stderr)
    print(f"Moved {moved} of {len(everyone)} people, with {templates} templates.")
    return moved < len(everyone)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gallery")
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    options = parser.parse_args()
    if "BIOKEEP_KEY" not in os.environ:
        parser.error("set BIOKEEP_KEY to an operator key")
    try:
        sys.exit(main(options.url, options.gallery, options.manifest))
    except UnicodeDecodeError:
        sys.exit(f"Error: save {options.manifest} as CSV in UTF-8")
    except (ApiError, OSError) as error:
        sys.exit(f"Error: {error}")
