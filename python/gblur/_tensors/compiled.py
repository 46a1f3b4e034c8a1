"""`traced.call` as `torch.compile` should see it. Importing this loads the compiler."""

from __future__ import annotations

from typing import Any

import torch

from . import traced


# The compiler cannot follow the checks of arguments. This way it runs them, and sees the operator.
@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def call(module: str, name: str, image: Any, /, **given: Any) -> Any:
    return traced.call(module, name, image, **given)
