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
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends shellcheck prometheus
      # The targets `data`, `eval` and `corpus` are left out: part of their data is not in the repository.
      - run: make lint test clients
      # The runner has Docker, so this creates a kind cluster.
      - run: make e2e
