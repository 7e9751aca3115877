# Not yet built: no Docker engine was at hand when this was written.
FROM python:3.11-slim
WORKDIR /build
COPY pyproject.toml constraints.txt README.md NOTICE ./
COPY licenses licenses
COPY interchange interchange
COPY server server
COPY migrations migrations
# wsq has no wheel for some platforms.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
    && pip install --no-cache-dir --constraint constraints.txt '.[postgresql,heic,osdp,cluster]' \
    && apt-get purge -y --auto-remove gcc libc6-dev && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /var/lib/biokeep biokeep
USER biokeep
WORKDIR /var/lib/biokeep
ENV BIOKEEP_HOME=/var/lib/biokeep NUMBA_CACHE_DIR=/var/lib/biokeep/cache
VOLUME /var/lib/biokeep
ENTRYPOINT ["biokeep"]
CMD ["--help"]
