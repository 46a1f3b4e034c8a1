# Runs the Rust and Python tests on each operating system.
name: test

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.10" }
          - { os: ubuntu-24.04, python: "3.14" }
          - { os: ubuntu-24.04-arm, python: "3.13" }
          - { os: macos-15, python: "3.13" }
          - { os: windows-2025, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      # The shaders run on lavapipe, on Metal and on Direct3D's software adapter.
      GBLUR_REQUIRE_GPU: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install lavapipe
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends mesa-vulkan-drivers libvulkan1
      - name: Build and install
        run: |
          python -m pip install "pip>=25.1"
          python -m pip install --group test --group ecosystem --group tensors --group typing .
          python -m gblur
      - run: cargo test --locked --workspace
      - run: python -m pytest -ra --numprocesses auto
        if: ${{ !cancelled() }}
