"""OSIA's operations beside the native ones, in a large gallery. Run it with PYTHONPATH=tests."""

import statistics

from service_setup import add_strangers, arguments, site_with_gallery, timed_ms

from support.abis import Abis, b64
from support.samples import photo


def main():
    parser = arguments(__doc__)
    parser.add_argument("--subjects", type=int, default=100_000)
    options, picture = parser.parse_args(), photo("collins")
    face = {"biometricType": "FACE", "image": b64(picture)}
    with site_with_gallery(options) as site:
        add_strangers(site, options, range(options.subjects))
        with site.served() as api:
            abis, sample = Abis(api), {"face": face["image"]}
            requests = {
                "identify, native": lambda: api.post("/v1/galleries/g/identify", json=sample),
                "identify, OSIA": lambda: abis.identify(face),
                "verify, native": lambda: api.post(
                    "/v1/galleries/g/verify", json=sample | {"subject": "ada"}
                ),
                "verify, OSIA": lambda: abis.verify("ada", face),
                "first 1,000 of the gallery": lambda: abis.send("GET", "/galleries/g"),
                "last 1,000 of the gallery": lambda: abis.send(
                    "GET", "/galleries/g", offset=max(options.subjects - 1000, 0)
                ),
            }
            rounds = [[timed_ms(request) for request in requests.values()] for _ in range(21)]
    for name, times in zip(requests, zip(*rounds, strict=True), strict=True):
        print(f"{name:28}{statistics.median(times):7.1f} ms")


if __name__ == "__main__":
    main()
