# Renders the golden suite on lavapipe and on a GPU, and keeps each report.
# The GPU job runs once the repository variable GPU_RUNNER holds the label of a Debian or Ubuntu runner that has
# a GPU, its Vulkan driver and rustup.
name: goldens

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lavapipe:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal && make tools
      - run: cargo +stable run --locked -- test --adapter lavapipe
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-lavapipe
          path: output/test-report

  gpu:
    # A fork's code does not get to run on our own machine.
    if: ${{ vars.GPU_RUNNER != '' && !github.event.pull_request.head.repo.fork }}
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal && make tools
      # With no GPU this fails, and does not fall back to software.
      - run: cargo +stable run --locked -- test --adapter GPU
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-gpu
          path: output/test-report
