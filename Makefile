# DATA is a folder of public test sets; see docs/development.md.
DATA ?= ../shared/data
TOOLS := $(CURDIR)/.tools
GOLANGCI := $(TOOLS)/golangci-lint
PYTHON_TOOLS := $(TOOLS)/venv/bin
FUZZTIME ?= 30s

.PHONY: build dist test soak lint fuzz bench quality viewers screenshots reference

build:
	go build -o bin/braid ./cmd/braid

dist: build
	scripts/dist.sh

# The seed makes the property tests repeatable. RAPID_SEED=0 draws a new one.
test: build $(PYTHON_TOOLS)/installed
	RAPID_SEED=$${RAPID_SEED:-1} BRAID_TEST_DATA=$(abspath $(DATA)) go test -race ./...
	$(PYTHON_TOOLS)/pytest -q python

# The fault test, at length.
soak: $(PYTHON_TOOLS)/installed
	go test ./pipeline/faults -v -count 1 -timeout 2h -operations 50000 -faults 200 -seed $${SEED:-1}

lint: $(GOLANGCI) $(PYTHON_TOOLS)/installed
	$(GOLANGCI) run
	$(PYTHON_TOOLS)/ruff check .
	$(PYTHON_TOOLS)/ruff format --check .
	$(PYTHON_TOOLS)/mypy

fuzz:
	for target in api:DecodeQuery api:DecodeDocument chunker:Split retriever/analyzer:Tokens \
		internal/bert:CountsAddUp loader:Load pipeline/streams:DecodeRecord; do \
		go test ./$${target%:*} -run '^$$' -fuzz "^Fuzz$${target#*:}$$" -fuzztime $(FUZZTIME) || exit 1; \
	done

# QDRANT=HOST:PORT adds the comparison with a Qdrant server.
bench: build $(TOOLS)/peers/installed
	go run ./bench -data $(DATA) -python $(TOOLS)/peers/bin/python -chart docs/images/speed.svg -qdrant "$(QDRANT)" \
		small large scale ingest workers interfaces collections $(if $(QDRANT),qdrant)

quality:
	go run ./bench -data $(DATA) quality chunking reranking

viewers: $(TOOLS)/jaeger $(TOOLS)/phoenix/installed
	go test ./cmd/braid -count 1 -v -timeout 30m -run 'TestIn(Jaeger|Phoenix)' -jaeger $(TOOLS)/jaeger -phoenix-python $(TOOLS)/phoenix/bin/python

screenshots:
	go test ./web -count 1 -run LightAndDark -screenshots $(CURDIR)/docs/images

# Rewrites the token digests, vectors and scores that the tests compare with. It needs sentence-transformers.
reference:
	python3 scripts/reference.py $(DATA)

$(GOLANGCI):
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(PYTHON_TOOLS)/installed: requirements-dev.txt python/pyproject.toml
	python3 -m venv $(TOOLS)/venv
	$(PYTHON_TOOLS)/pip install --quiet -r $<
	touch $@

$(TOOLS)/peers/installed: bench/peers/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

# Jaeger's go.mod has a replace directive, which go install refuses.
$(TOOLS)/jaeger:
	cd "$$(go mod download -json github.com/jaegertracing/jaeger@v1.75.0 | sed -n 's/.*"Dir": "\(.*\)".*/\1/p')" && go build -o $@ ./cmd/all-in-one

$(TOOLS)/phoenix/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet arize-phoenix==20.26.1 'opentelemetry-sdk==1.44.*' # a later SDK lacks a class that it imports
	touch $@
