"""The OSIA ABIS interface.

Copyright © Secure Identity Alliance (2022). NOTICE has the terms.
"""

from functools import partial

from flask import Blueprint

from biokeep.api.admission import Admission
from biokeep.api.metrics import Metrics
from biokeep.api.osia.endpoint import Endpoint, in_own_error_format
from biokeep.api.osia.operations import OPERATIONS, PREFIX
from biokeep.gallery.service import Service


def blueprint(service: Service, admission: Admission, metrics: Metrics) -> Blueprint:
    mounted, endpoint = Blueprint("osia", __name__, url_prefix=PREFIX), Endpoint(service, admission, metrics)
    for operation in OPERATIONS:
        view = partial(endpoint.answer, operation)
        mounted.add_url_rule(operation.path, operation.name, view, methods=[operation.method])
    # For the whole application, since a path that no operation has belongs to no blueprint.
    mounted.after_app_request(in_own_error_format)
    return mounted
