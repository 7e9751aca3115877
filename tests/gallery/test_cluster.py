import json
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

from biokeep.engine import Modality
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.gallery.cluster import tasks
from biokeep.store.feed import Part
from support.client import ok, problem, subject_path
from support.cluster import cluster_of
from support.samples import minutiae_of, photo, template_of


def answered(api, **sample):
    """A lost shard may give 503, but nothing else."""
    for _ in range(6):
        if (answer := api.identify(**sample)).status_code != 503:
            break
    return ok(answer)


def test_a_cluster_answers_as_one_process_does(make_site):
    site = make_site("site", "postgresql")
    with site.api() as single, cluster_of(site) as cluster:
        single.gallery(face_engine="builtin", duplicates="allow")
        for seed in range(24):
            ok(single.enrol(f"s{seed}", record=minutiae_of(seed % 20, seed // 20)))
        ok(single.enrol("ada", face=photo("collins")))
        workers = cluster.add_workers(2)
        probes = [{"record": minutiae_of(seed, 2)} for seed in (1, 7, 30)] + [{"face": photo("collins")}]
        expected = [ok(single.identify(**probe)) for probe in probes]
        with site.served() as api, ThreadPoolExecutor(3) as threads:
            assert [answered(api, **probe) for probe in probes] == expected
            with site.spawn("gallery", "dedup", "g", "--json", stdout=subprocess.PIPE) as dedup:
                found = json.load(dedup.stdout)["duplicates"]
            assert sorted((pair["other"], pair["subject"]) for pair in found) == [
                (f"s{n}", f"s{n + 20}") for n in range(4)
            ]

            def come_and_go(seed):
                for turn in range(8):
                    ok(single.enrol(f"new{seed}", record=minutiae_of(seed)))
                    if (seed, turn) == (40, 3):
                        workers[0].kill()
                    assert answered(api, record=minutiae_of(seed))["match"] == f"new{seed}"
                    ok(single.delete(subject_path(f"new{seed}")))
                    assert answered(api, record=minutiae_of(seed))["match"] is None

            list(threads.map(come_and_go, (40, 41, 42)))
            assert [answered(api, **probe) for probe in probes] == expected
            workers[1].kill()
            assert problem(api.identify(**probes[1])) == (503, "cluster_unavailable")
            assert ok(api.verify("s7", **probes[1]))["match"]
            cluster.add_workers(1)
            assert answered(api, **probes[1]) == expected[1]


def test_shards_split_a_gallery_and_carry_no_templates_when_copied(sqlite_api, monkeypatch):
    monkeypatch.setattr(tasks, "store", lambda: sqlite_api.service.store)
    for seed in range(12):
        ok(sqlite_api.enrol(f"s{seed}", record=minutiae_of(seed)))
    gallery = sqlite_api.service.gallery(COMMAND_LINE, "g")
    shards = [tasks.load(Part((number,), 3), gallery, Modality.FINGER) for number in range(3)]
    copies = pickle.dumps(shards)
    assert len(copies) < len(template_of(1))
    sizes = [tasks.search(shard, gallery, Modality.FINGER, None, 0)[0] for shard in pickle.loads(copies)]
    assert (sum(sizes), min(sizes) > 0) == (12, True)


def test_a_cluster_needs_tls(sqlite_site):
    assert sqlite_site.key
    sqlite_site.environment["BIOKEEP_CLUSTER"] = "tcp://127.0.0.1:1"
    assert "tls://" in sqlite_site.run("gallery", "list", fails=True).stderr
