"""Search and dedup on Dask, for galleries that outgrow one machine. It needs the extra `cluster`."""
