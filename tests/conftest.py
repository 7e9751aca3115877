import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from support.site import POSTGRESQL, new_site

SHARED = Path(__file__).resolve().parents[2] / "shared"

# No test may download a model, or reach the installation of whoever runs it.
os.environ["HF_HUB_OFFLINE"] = "1"
for _name in {name for name in os.environ if name.startswith("BIOKEEP_")} - {
    "BIOKEEP_TEST_POSTGRESQL",
    "BIOKEEP_MODELS",
}:
    del os.environ[_name]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--long", action="store_true", help="run the crash, load and fuzzing tests at full length"
    )


@pytest.fixture(scope="session")
def long(request):
    return request.config.getoption("--long")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the research data in ../shared, which is not part of the repository")
    return SHARED


@pytest.fixture
def make_site(tmp_path):
    def make(name, backend="sqlite"):
        if backend == "postgresql" and not POSTGRESQL:
            pytest.skip("needs a PostgreSQL superuser's URL in BIOKEEP_TEST_POSTGRESQL; .ci/run starts one")
        return stack.enter_context(new_site(tmp_path / name, backend))

    with ExitStack() as stack:
        yield make


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, make_site):
    """An empty installation on each database."""
    return make_site("site", request.param)


@pytest.fixture
def api(site):
    """An admin's client, with an empty gallery `g`."""
    with site.api() as client:
        client.gallery(face_engine="builtin")
        yield client


@pytest.fixture
def sqlite_site(make_site):
    return make_site("site")


@pytest.fixture
def sqlite_api(sqlite_site):
    """Like `api`, for what does not depend on the database."""
    with sqlite_site.api() as client:
        client.gallery(face_engine="builtin")
        yield client
