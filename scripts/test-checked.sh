#!/bin/sh
# Runs a sample of the Python tests on a build with debug assertions and overflow checks.
# Needs the `test` and `package` groups. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

maturin build --locked --profile checked --compatibility linux --out "$scratch"
python -m pip install --quiet --no-deps --target "$scratch/packages" "$scratch"/*.whl

# The browser, the type checkers and PyTorch's compiler would see nothing new, and the memory tests
# take minutes each.
PYTHONPATH=$scratch/packages python -m pytest -q --numprocesses auto --maxprocesses 4 \
    --sample 20 --ignore-glob '*browser*' --ignore-glob '*typing*' --ignore-glob '*test_operator*' \
    --ignore tests/robustness/test_memory.py -k "not working_memory" "$@"
