# Not yet run: no Docker engine was at hand when this was written. docs/operations.md says how to use it.
services:
  biokeep:
    build: .
    # The port is published on the host's loopback alone. Put a proxy with TLS in front of it.
    command: serve --host 0.0.0.0 --behind-tls-proxy
    ports: ["127.0.0.1:8000:8000"]
    environment:
      BIOKEEP_DATABASE_URL: postgresql://biokeep@postgresql/biokeep
      PGPASSWORD: ${POSTGRES_PASSWORD:?set a password}
    volumes: ["home:/var/lib/biokeep"]
    depends_on:
      postgresql: { condition: service_healthy }
    stop_grace_period: 30s
    restart: unless-stopped
  postgresql:
    image: postgres:17
    environment:
      POSTGRES_USER: biokeep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U biokeep
      interval: 2s
      retries: 30
    restart: unless-stopped
volumes:
  home:
  database:
