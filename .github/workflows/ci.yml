name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    services:
      qdrant:
        image: qdrant/qdrant:v1.16.3
        env:
          QDRANT__TELEMETRY_DISABLED: "true"
        ports: ["127.0.0.1:6334:6334"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # The public data sets are not in the repository, and without CI=true the tests that read them are skipped.
      - run: env -u CI .ci/run
        env:
          BRAID_TEST_QDRANT: 127.0.0.1:6334
