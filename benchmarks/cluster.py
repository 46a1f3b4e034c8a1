"""A local Dask cluster of two workers."""

from contextlib import ExitStack
from typing import Any

from .machine import optional

WORKERS = 2


def start_cluster(stack: ExitStack, threads_per_worker: int, **settings: Any) -> Any:
    """Returns its client. Both end with `stack`."""
    distributed = optional("distributed")
    cluster = distributed.LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=threads_per_worker,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **settings,
    )
    return stack.enter_context(distributed.Client(stack.enter_context(cluster)))
