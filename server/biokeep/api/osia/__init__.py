"""The OSIA ABIS interface."""

from flask import Blueprint

from biokeep.api.admission import Admission
from biokeep.gallery.service import Service


def blueprint(service: Service, admission: Admission) -> Blueprint:
    return Blueprint("osia", __name__)
