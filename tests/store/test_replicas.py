from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from support.client import ok, problem, subject_path
from support.samples import minutiae_of
from support.site import administer


def test_what_one_server_acknowledges_the_others_next_search_reflects(site, long):
    with site.served() as first, site.served() as second:
        first.gallery(face_engine="builtin")
        records = [minutiae_of(seed) for seed in range(6)]

        def come_and_go(seed):
            for turn in range(200 if long else 10):
                writer, reader = (first, second) if (seed + turn) % 2 else (second, first)
                name = f"{seed}-{turn}"
                ok(writer.enrol(name, record=records[seed]))
                assert reader.who(record=records[seed]) == name
                ok(reader.delete(subject_path(name)))
                assert writer.who(record=records[seed]) is None

        with ThreadPoolExecutor(6) as threads:
            list(threads.map(come_and_go, range(6)))
    assert site.json("audit", "verify")["intact"]


def test_a_database_outage_gets_503_and_heals(make_site):
    site = make_site("site", "postgresql")
    name = sa.make_url(site.url).database
    with site.api() as api:
        api.gallery(face_engine="builtin")
        ok(api.enrol("ada", record=minutiae_of(1)))
        administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        administer(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")
        for refused in (
            api.identify(record=minutiae_of(1)),
            api.identify(record=minutiae_of(1)),
            api.get("/readyz"),
        ):
            assert problem(refused) == (503, "database_unavailable")
            assert refused.headers["Retry-After"]
            assert name not in refused.text
        assert api.get("/healthz").is_success
        administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert api.who(record=minutiae_of(1)) == "ada"
