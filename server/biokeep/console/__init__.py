"""The web console."""

from flask import Blueprint

from biokeep.gallery.service import Service


def blueprint(service: Service) -> Blueprint:
    return Blueprint("console", __name__)
