from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageOps

import biorecords
from biokeep.engine import Modality, Sample
from biokeep.engine.face.portrait import portrait_record
from biorecords import FaceImageType


@pytest.fixture(scope="module")
def studio(people):
    return people["astronaut"].resize((1280, 1280))


def export(engine, data, image_type, format="iso19794-5:2011"):
    sample = Sample(Modality.FACE, data)
    written = biorecords.dumps(portrait_record(sample, engine.extract_sample(sample), image_type, format))
    assert biorecords.validate(written) == []
    return biorecords.loads(written).only()


def marked_eyes(face):
    return np.array(sorted((mark.x, mark.y) for mark in face.landmarks))


def seen_eyes(engine, face):
    return np.array([(eye.real, eye.imag) for eye in engine.extract(face.picture()).landmarks[:2]])


@pytest.mark.parametrize("format", ["iso19794-5:2005", "iso19794-5:2011"])
@pytest.mark.parametrize("angle", [0, 15, 90])
def test_a_token_has_the_standard_geometry(builtin, studio, jpeg, format, angle):
    face = export(builtin, jpeg(studio.rotate(angle)), FaceImageType.TOKEN, format)
    assert (face.image_type, face.width, face.height) == (FaceImageType.TOKEN, 360, 480)
    assert marked_eyes(face).tolist() == [[135, 216], [224, 216]]
    assert seen_eyes(builtin, face) == pytest.approx(marked_eyes(face), abs=4)


def test_a_full_frontal_is_centred_with_its_eyes_at_the_right_height(builtin, studio, jpeg):
    face = export(builtin, jpeg(studio), FaceImageType.FULL_FRONTAL)
    across, down = marked_eyes(face).mean(axis=0) / (face.width, face.height)
    assert face.image_type is FaceImageType.FULL_FRONTAL
    assert 0.45 < across < 0.55 and 0.3 < down < 0.5
    assert seen_eyes(builtin, face) == pytest.approx(marked_eyes(face), abs=5)
    assert builtin.compare(builtin.extract(face.picture()), builtin.extract(jpeg(studio))) > 6


@pytest.mark.parametrize("image_type", [FaceImageType.TOKEN, FaceImageType.FULL_FRONTAL])
def test_a_small_or_tight_picture_is_exported_whole_as_basic(builtin, head, studio, jpeg, image_type):
    for data in (jpeg(head), jpeg(ImageOps.crop(studio, (470, 190, 630, 850)))):
        face = export(builtin, data, image_type)
        assert (face.image_type, face.picture()) == (FaceImageType.BASIC, data)
        assert seen_eyes(builtin, face) == pytest.approx(marked_eyes(face), abs=1)


def test_a_turned_head_is_not_called_frontal(builtin, studio, jpeg):
    sample = Sample(Modality.FACE, jpeg(studio))
    template = builtin.extract_sample(sample)
    turned = replace(template, measures=template.measures._replace(yaw=30))
    assert portrait_record(sample, turned).only().image_type is FaceImageType.BASIC
