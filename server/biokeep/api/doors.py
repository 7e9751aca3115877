"""The operations on doors and outputs."""

from flask import Blueprint

from biokeep.api.route import Route
from biokeep.gallery.service import Service

ROUTES: dict[str, list[Route]] = {}


def blueprint(service: Service) -> Blueprint:
    return Blueprint("doors", __name__)
