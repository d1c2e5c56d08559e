# From the root of the repository: docker build -f deploy/Dockerfile .
FROM golang:1.26.8-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /out/braid ./cmd/braid
# One search downloads and checks the runtime and the default model, so a container starts offline.
RUN HF_HOME=/out/huggingface /out/braid search --data /tmp/data --ingest examples/support "retry" \
    && cp /root/.cache/braid/onnxruntime/*/libonnxruntime.so.* /out/

FROM debian:12.12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home braid && install -d -o braid /data
COPY --from=build /out/braid /out/libonnxruntime.so.* /opt/braid/
COPY --from=build --chown=braid /out/huggingface /home/braid/.cache/huggingface
USER 10001
ENV PATH=/opt/braid:$PATH BRAID_DATA=/data
VOLUME /data
ENTRYPOINT ["braid"]
CMD ["serve"]
