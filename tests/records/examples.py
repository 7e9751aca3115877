"""Small records of every format, with distinctive values in as many fields as possible."""

from functools import cache

import numpy as np

import biorecords
from biorecords import CaptureTime, Certification, Compression, Kind, Landmark, Position, Quality, pictures
from biorecords.model import codes, images, minutiae
from biorecords.pictures import PictureCodec

TIME = CaptureTime(2024, 2, 29, 13, 14, 15, 678)


def stripes(width=24, height=32, colour=False):
    y, x = np.mgrid[:height, :width]
    grey = (128 + 100 * np.sin(x * 0.6 + y * 0.3)).astype(np.uint8)
    return np.dstack([grey, grey // 2, 255 - grey]) if colour else grey


@cache
def picture(codec=PictureCodec.PNG, width=24, height=32, colour=False):
    return pictures.encode(stripes(width, height, colour), codec)


def points(count=12, side=300, seed=1):
    random = np.random.default_rng(seed)
    x, y = random.integers(0, side, (2, count))
    return biorecords.Minutiae.from_arrays(
        x, y, random.uniform(0, 360, count), random.integers(0, 3, count), random.integers(1, 101, count)
    )


def minutiae_record(**changes):
    cores = [minutiae.SingularPoint(100, 120, (45.0,))]
    deltas = [minutiae.SingularPoint(30, 250, (0.0, 90.0, 180.0))]
    values = {
        "minutiae": points(),
        "width": 300,
        "height": 320,
        "position": Position.LEFT_INDEX,
        "impression": codes.Impression.LIVE_ROLLED,
        "capture_time": TIME,
        "device_vendor": 0x1234,
        "device_type": 0x0567,
        "qualities": [Quality(77, 15, 0x377D)],
        "certifications": [Certification(15, 1)],
        "areas": [
            minutiae.RidgeCounts(counts=[minutiae.RidgeCount(1, 2, 5), minutiae.RidgeCount(3, 4, 0)]),
            minutiae.CoresAndDeltas(cores, deltas),
            minutiae.ZoneQuality(100, 160, 3, bytes([0, 1, 2, 5, 6, 7])),
            biorecords.OpaqueArea(0x0101, b"vendor"),
        ],
    }
    sample = biorecords.FingerMinutiae(**values | changes)
    return biorecords.MinutiaeRecord(format="iso19794-2:2011", representations=[sample])


def finger_record(**changes):
    segment = images.Segment(Position.RIGHT_INDEX, 254, ((1, 2), (20, 30)))
    values = {
        "image": picture(),
        "compression": Compression.PNG,
        "width": 24,
        "height": 32,
        "position": Position.RIGHT_INDEX,
        "technology": codes.FingerTechnology.CAPACITIVE,
        "capture_time": TIME,
        "device_vendor": 0x1234,
        "device_type": 0x0567,
        "qualities": [Quality(66, 0x0101, 0x37)],
        "certifications": [Certification(15, 2)],
        "areas": [
            images.Segmentation([segment], vendor=7, algorithm=8),
            images.Annotations([images.Annotation(Position.LEFT_RING, codes.AnnotationReason.AMPUTATED)]),
            images.Comment("a comment"),
        ],
    }
    sample = biorecords.FingerImage(**values | changes)
    return biorecords.FingerImageRecord(format="iso19794-4:2011", representations=[sample])


def face_record(**changes):
    values = {
        "image": picture(PictureCodec.JPEG, colour=True),
        "compression": Compression.JPEG,
        "width": 24,
        "height": 32,
        "image_type": codes.FaceImageType.FULL_FRONTAL,
        "colour_space": codes.ColourSpace.RGB24,
        "technology": codes.FaceTechnology.STILL_CAMERA,
        "gender": codes.Gender.FEMALE,
        "eye_colour": codes.EyeColour.GREEN,
        "hair_colour": codes.HairColour.RED,
        "subject_height_cm": 171,
        "properties": codes.FaceProperty.SPECIFIED | codes.FaceProperty.DARK_GLASSES,
        "expression": codes.Expression.SPECIFIED | codes.Expression.SMILE,
        "yaw_degrees": -10,
        "yaw_uncertainty_degrees": 3,
        "capture_time": TIME,
        "qualities": [Quality(55, 1, 2)],
        "landmarks": [Landmark(images.LEFT_EYE_CENTRE, 16, 12), Landmark(images.RIGHT_EYE_CENTRE, 8, 13)],
    }
    sample = biorecords.FaceImage(**values | changes)
    return biorecords.FaceRecord(format="iso19794-5:2011", representations=[sample])


def iris_record(**changes):
    values = {
        "image": stripes(8, 6).tobytes(),
        "compression": Compression.RAW,
        "width": 8,
        "height": 6,
        "eye": codes.Eye.LEFT,
        "roll_degrees": 45.0,
        "qualities": [Quality(44)],
    }
    sample = biorecords.IrisImage(**values | changes)
    return biorecords.IrisRecord(format="iso19794-6:2011", representations=[sample])


def wsq_record(**changes):
    wsq = {
        "image": picture(PictureCodec.WSQ, 96, 96),
        "compression": Compression.WSQ,
        "width": 96,
        "height": 96,
    }
    return finger_record(**wsq | changes)


MAKERS = {
    Kind.MINUTIAE: minutiae_record,
    Kind.FINGER_IMAGE: finger_record,
    Kind.FACE: face_record,
    Kind.IRIS: iris_record,
}
KINDS_AND_FORMATS = [
    (kind, format.id) for format in biorecords.FORMATS.values() for kind in sorted(format.kinds)
]


def source(kind, format):
    return wsq_record() if format == "wsq" else MAKERS[kind]()


@cache
def file(kind, format):
    return biorecords.dumps(biorecords.convert(source(kind, format), format))
