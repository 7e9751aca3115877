"""A record's values in the terms of the research data's manifest, which lists them as they are stored."""

import hashlib
from collections import Counter

import biorecords
from biorecords import Compression, Kind, payload, pictures
from biorecords.formats import face_codes, finger_image, iris_image
from biorecords.formats.iso39794 import face as face_39794
from biorecords.formats.iso39794 import finger as finger_39794
from biorecords.pictures import wsq_segments

# Facts about the bytes rather than values in the model. Writing the file back unchanged covers them.
ABOUT_BYTES = {
    "bdb_offset",
    "bdb_tag",
    "certification_flag",
    "context_tags",
    "encoder",
    "extended_hex",
    "extended_length",
    "eye_count",
    "generation",
    "header_offset",
    "header_tag",
    "header_version",
    "software",
    "year",
}
_CODECS = {"jp2": "jpeg2000", "j2k": "jpeg2000", "j2c": "jpeg2000"}
_COMPRESSIONS = {
    "iso19794-4:2005": finger_image.OLD_COMPRESSIONS,
    "ansi381:2004": finger_image.OLD_COMPRESSIONS,
    "iso19794-4:2011": finger_image.COMPRESSIONS_2011,
    "iso39794-4": finger_39794.COMPRESSIONS,
    "iso19794-5:2005": face_codes.OLD_COMPRESSIONS,
    "ansi385:2004": face_codes.OLD_COMPRESSIONS,
    "iso19794-5:2011": face_codes.COMPRESSIONS_2011,
    "iso39794-5": face_39794.COMPRESSIONS,
    "iso19794-6:2005": iris_image.COMPRESSIONS_2005,
    "iso19794-6:2011": iris_image.COMPRESSIONS_2011,
}
_AREA_TYPES = {"RidgeCounts": 1, "CoresAndDeltas": 2, "ZoneQuality": 3, "Segmentation": 1, "Annotations": 2}


def differences(found, expected, path=""):
    if isinstance(expected, dict):
        for key in expected.keys() - ABOUT_BYTES:
            wanted = expected[key]
            if key == "extended_areas":
                wanted = [type for type, _ in wanted]
            wanted = _CODECS.get(wanted, wanted) if key == "image_codec" else wanted
            yield from differences(found.get(key), wanted, f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(found, list | tuple) and len(found) == len(expected):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif found != expected:
        yield f"{path}: expected {expected}, found {found}"


def values(record):
    if isinstance(record, biorecords.DataGroup):
        templates = [
            {"header": {f"{tag:X}": value.hex() for tag, value in template.header.items()}}
            | _inner(template.content)
            for template in record.templates
        ]
        return {"template_count": len(templates), "templates": templates}
    if isinstance(record, biorecords.PivObject):
        created = bytes([*divmod(record.created.year, 100), *record.created[1:6]]) + b"Z"
        own = {"creation_date": created.hex(), "sb_length": len(record.signature)}
        return _attributes(record) | own | _inner(record.content)
    if isinstance(record, biorecords.CbeffDocument):
        return {
            "namespace": record.namespace,
            "bir_count": len(record.blocks),
            "birs": list(map(_bir, record.blocks)),
        }
    if isinstance(record, biorecords.Transaction):
        idcs = [other.header[0] if other.header else int(other[2]) for other in record.records[1:]]
        return biorecords.describe(record) | {"idcs": idcs}
    first, *others = (_sample(sample, record) for sample in record.representations)
    length = len(biorecords.dumps(record)) - len(record.trailing) + record.quirks.get("length_excess", 0)
    return first | {
        "other_representations": others,
        "representations": len(record.representations),
        "finger_count": len(record.representations),
        "position_count": len({sample.position for sample in record.representations}),
        "record_length": length,
        "version": record.quirks.get("version", b"030\0")[:3].decode(),
        "temporal_semantics": getattr(record, "temporal_relation", None),
    }


def _attributes(owner):
    return {name: getattr(owner, name) for name in owner.__dataclass_fields__}


def _inner(content):
    readable = isinstance(content, biorecords.PlainRecord)
    data = biorecords.dumps(content) if readable else content.data
    own = {"bdb_length": len(data), "bdb_sha256": hashlib.sha256(data).hexdigest()}
    # The damaged iris records are refused, but their first bytes still name them.
    return own | {
        "bdb_format": content.format if readable else biorecords.detect(data),
        "record": readable and values(content),
    }


def _bir(block):
    inner, info = _inner(block.content), block.info
    described = {"type": info["Type"], "subtype": info.get("Subtype")}
    return (
        (inner["record"] or {})
        | inner
        | described
        | {"format": [info["Format/Organization"], info["Format/Type"]]}
    )


def _sample(sample, record):
    blanks = (65535, 255, 255, 255, 255, 255, 65535)
    found = _attributes(sample) | {
        "quality": sample.qualities[0].score if sample.qualities else 0 if sample.kind is Kind.FACE else 254,
        "quality_blocks": sample.qualities,
        "certification_blocks": sample.certifications,
        "capture_datetime": [
            b if part is None else part for part, b in zip(sample.capture_time, blanks, strict=True)
        ],
        "device_technology": sample.technology,
        "extended_areas": [_AREA_TYPES.get(type(a).__name__) or a.type for a in getattr(sample, "areas", [])],
    }
    if sample.kind is Kind.MINUTIAE:
        return found | _minutiae(sample)
    specific = {Kind.FINGER_IMAGE: _finger, Kind.FACE: _face, Kind.IRIS: _iris}[sample.kind]
    return found | _picture(sample, record.format) | specific(sample, record)


def _minutiae(sample):
    def stored(index):
        minutia, row = sample.minutiae[index], sample.minutiae.rows[index]
        angle, steps = int(row["angle"]), sample.minutiae.scale.angle_steps
        assert minutia.angle_degrees == angle % steps * 360 / steps
        quality = row["quality"] if "quality" in row.dtype.names else None
        return {"x": minutia.x, "y": minutia.y, "angle": angle, "type": minutia.kind, "quality": quality}

    return {
        "first_minutia": stored(0),
        "last_minutia": stored(-1),
        "minutiae_count": len(sample.minutiae),
        "minutia_size": sample.minutiae.rows.itemsize,
        "ridge_ending_type": sample.ending_placement,
        "resolution": [sample.x_resolution_ppcm, sample.y_resolution_ppcm],
        "capture_equipment": sample.device_compliance << 12 | sample.device_type,
    }


def _picture(sample, format):
    info = None if payload.is_raw(sample) else pictures.probe(sample.image)
    code = _COMPRESSIONS[format].encode(sample.compression) if format != "wsq" else None
    return dict.fromkeys(("compression", "image_data_type", "image_data_format", "image_format"), code) | {
        "image_length": len(sample.image),
        "image_sha256": hashlib.sha256(sample.image).hexdigest(),
        "image_codec": info.codec if info else "raw",
        "payload_size": info and [info.width, info.height],
    }


def _finger(sample, record):
    markers = [f"FF{s.marker:X}" for s in wsq_segments.segments(sample.image)]
    return {
        "view": sample.view + (record.format != "iso19794-4:2011"),
        "view_count": Counter(other.position for other in record.representations)[sample.position],
        "scale_units": sample.resolution_unit,
        "resolution": [sample.x_resolution, sample.y_resolution],
        "ppi": sample.dpi,
        "markers_before_first_block": sample.compression == Compression.WSQ
        and markers[: markers.index("FFA3")],
    }


def _face(sample, record):
    found = {
        "representation_id": sample.view,
        "feature_points": [[point.kind, point.code, point.x, point.y] for point in sample.landmarks],
        "feature_point_count": len(sample.landmarks),
        "face_image_type": sample.image_type,
        "source_type": sample.technology,
        "subject_height": sample.subject_height_cm,
        "post_processing": sample.processing,
        "cross_reference": sample.derived_from,
        "pose": [
            face_codes.POSE.encode(getattr(sample, f"{axis}_degrees")) for axis in ("yaw", "pitch", "roll")
        ],
    }
    if record.format == "ansi385:2004":
        found["gender"] = face_codes.ANSI_GENDERS.encode(sample.gender)
        found["eye_colour"] = face_codes.ANSI_EYES.encode(sample.eye_colour)
        found["hair_colour"] = face_codes.ANSI_HAIR.encode(sample.hair_colour)
    if record.format in ("ansi385:2004", "iso19794-5:2005"):
        mask = face_codes.ANSI_PROPERTIES if record.format == "ansi385:2004" else face_codes.PROPERTIES_2005
        found["property_mask"] = mask.encode(sample.properties)
        found["expression"] = face_codes.EXPRESSION_CODES.encode(sample.expression)
    return found


def _iris(sample, record):
    properties = sample.horizontal_orientation | sample.vertical_orientation << 2
    if record.format == "iso19794-6:2011":
        properties |= sample.earlier_compression << 6
    else:
        flags = (sample.occlusions_processed, sample.occlusions_filled_with_ones, sample.boundaries_extracted)
        properties |= sample.scan_type << 4 | sum(flag << bit for bit, flag in enumerate(flags, 7))
    return {"number": sample.view + 1, "properties": properties}
