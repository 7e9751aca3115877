import io

import numpy as np
import pytest
from PIL import Image

from biokeep.engine import load
from biokeep.engine.face.standard import RECIPES
from biorecords.pictures import PictureCodec, encode
from support.samples import photo


@pytest.fixture(scope="session")
def people():
    """Public-domain pictures that packages ship."""
    names = {"astronaut": "collins", "admiral": "hopper"}
    return {role: Image.open(io.BytesIO(photo(name))).convert("RGB") for role, name in names.items()}


@pytest.fixture(scope="session")
def head(people):
    """The astronaut's head, 200 pixels square."""
    return people["astronaut"].crop((125, 20, 325, 220))


@pytest.fixture(scope="session")
def jpeg():
    return lambda image: encode(np.asarray(image), PictureCodec.JPEG)


@pytest.fixture(scope="session")
def builtin():
    return load("builtin")


@pytest.fixture(scope="session")
def sface(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIOKEEP_MODELS", str(shared / "models"))
        return RECIPES["sface"].engine()


@pytest.fixture(scope="session", params=["builtin", "sface"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def reference(engine, people, jpeg):
    return engine.extract(jpeg(people["astronaut"]))
