"""What scatter and merge add to a search, on a local cluster of two workers."""

from service_setup import add_strangers, arguments, median_ms, site_with_gallery

from support.cluster import cluster_of
from support.samples import photo

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    options, face = parser.parse_args(), photo("collins")
    with site_with_gallery(options) as site:
        add_strangers(site, options, range(options.size))
        with site.served() as alone, cluster_of(site) as cluster:
            cluster.add_workers(2)
            with site.served() as scattering:
                one, many = (
                    median_ms(lambda api=api: api.identify(face=face), 201) for api in (alone, scattering)
                )
    print(f"identify: {one:.1f} ms in one process, {many:.1f} ms on the cluster: {many - one:.1f} ms more")
