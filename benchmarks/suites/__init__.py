"""A suite is a module with `rows(options)`. Its docstring heads its table in the report."""

import importlib
from types import ModuleType

NAMES = (
    *("grid", "offgrid", "random", "resident", "stream"),
    *("overhead", "scaling", "pipeline", "ecosystem", "effects"),
)


def load(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
