# Builds the program, and a wheel that holds it, for each system. It publishes nothing: both are the run's artifacts.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          # On Linux it builds against an old glibc, so that the program starts on a cluster's old system.
          manylinux: 2_28
          args: --release --locked --strip --bindings bin --out dist
      - uses: actions/setup-python@v5
        with:
          python-version: "3.x"
      - name: Install the wheel, and start a film with it
        run: |
          pip install dist/*.whl
          cd "$RUNNER_TEMP"
          rushes new film
          rushes check film/film.toml
      - uses: actions/upload-artifact@v4
        with:
          name: rushes-${{ matrix.target }}
          path: |
            dist/*.whl
            target/${{ matrix.target }}/release/rushes${{ matrix.suffix }}
            LICENSE
