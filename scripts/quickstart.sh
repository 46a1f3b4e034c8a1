#!/bin/sh
# Builds gblur, installs it into .venv and blurs a photograph. Needs Python and Rust.
set -eu
cd "$(dirname "$0")/.."

python3 -m venv .venv
.venv/bin/python -m pip install ".[pillow]"
.venv/bin/python examples/quickstart.py
