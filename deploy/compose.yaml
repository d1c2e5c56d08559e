# NATS, Qdrant, Jaeger and braid workers on one machine:
#   NATS_TOKEN=t$(openssl rand -hex 16) docker compose -f deploy/compose.yaml up --build
name: braid

x-worker: &worker
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on: [nats, qdrant, jaeger]
  environment:
    NATS_URL: nats://nats:4222
    NATS_TOKEN: ${NATS_TOKEN:?set NATS_TOKEN to a secret that starts with a letter}
    BRAID_QDRANT: http://qdrant:6334
    OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318

services:
  nats:
    image: nats:2.15.3
    command: [--config, /etc/nats/nats.conf]
    restart: unless-stopped
    environment:
      NATS_TOKEN: ${NATS_TOKEN:?set NATS_TOKEN to a secret that starts with a letter}
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "nats:/data"]

  # Only the workers can reach Qdrant.
  qdrant:
    image: qdrant/qdrant:v1.16.3
    restart: unless-stopped
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]

  jaeger:
    image: jaegertracing/all-in-one:1.75.0
    ports: ["127.0.0.1:16686:16686"]

  # Each container has its own /data volume, which holds only indexes.
  ingest:
    <<: *worker
    command: [serve, --roles, ingest]
    deploy: {replicas: 2}

  query:
    <<: *worker
    command: [serve, --roles, query]
    deploy: {replicas: 2}

volumes:
  nats:
  qdrant:
