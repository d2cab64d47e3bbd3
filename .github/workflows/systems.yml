# Runs the library's tests and the goldens on each system's own graphics API. ci.yml runs all the rest, on Linux.
name: systems

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-latest, install: sudo apt-get update && make test-tools }
          - { runner: macos-latest, install: brew install ffmpeg gdal }
          - { runner: windows-latest, install: choco install --yes ffmpeg }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal
      - run: ${{ matrix.install }}
      - run: cargo run --locked -- adapters
      - run: cargo test --locked --lib
      - run: cargo run --locked -- test
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.runner }}
          path: output/test-report
