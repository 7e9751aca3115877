"""Pictures for the console's pages. Browsers cannot show TIFF, JPEG 2000, WSQ or records themselves."""

import threading

import numpy as np
from flask import Response, request
from PIL import Image

import biorecords
from biokeep.console.signing_in import signed_in
from biokeep.errors import InvalidError, TooLargeError
from biokeep.gallery.service import Service
from biorecords import pictures
from biorecords.pictures import PictureCodec

KIND_HEADER = "Biokeep-Kind"
MAX_FILE_BYTES = 32 << 20
_SIDE_PX = 640
# A scanner that saves in colour tints its greys a little.
_GREY_SPREAD = 8
# Bounds the bytes in hand, as admission does for the API.
_at_once = threading.BoundedSemaphore(4)


def preview(service: Service) -> Response:
    """The body is one file. The answer's header tells a `record` from a `grey` or `colour` picture."""
    signed_in(service)
    if (request.content_length or 0) > MAX_FILE_BYTES:
        raise TooLargeError("body_too_large", f"the console takes files of up to {MAX_FILE_BYTES >> 20} MiB")
    with _at_once:
        data = request.input_stream.read(request.content_length or 0)
        jpeg, kind = service.cores.run(_thumbnail, data)
    return Response(jpeg, mimetype="image/jpeg", headers={KIND_HEADER: kind})


def practice_print(service: Service, finger: int, impression: int) -> Response:
    """A synthetic fingerprint, for a newcomer's first match."""
    signed_in(service)
    # Here, since importing the finger engine loads numba and OpenVINO.
    from biokeep.engine.finger import synthetic

    return Response(service.cores.run(synthetic.png, finger, impression), mimetype="image/png")


def _thumbnail(data: bytes) -> tuple[bytes, str]:
    is_record = pictures.sniff(data) is None
    if is_record and biorecords.detect(data) is None:
        raise InvalidError("unknown_format", "this is neither a picture nor a record that biokeep can read")
    picture = biorecords.render(biorecords.loads(data)) if is_record else data
    image = Image.fromarray(pictures.decode(picture, "RGB", at_least=_SIDE_PX))
    image.thumbnail((_SIDE_PX, _SIDE_PX))
    pixels = np.asarray(image)
    kind = "record" if is_record else "grey" if np.ptp(pixels, axis=2).mean() < _GREY_SPREAD else "colour"
    return pictures.encode(pixels, PictureCodec.JPEG), kind
