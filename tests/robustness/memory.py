"""Measures and caps the memory of this process. A cap lasts, so use it in `isolated` tests."""

import re
from pathlib import Path

MIB = 1 << 20


def used(kind="RssAnon"):
    """Bytes, by the name of their line in /proc/self/status."""
    return 1024 * int(re.search(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def cap(extra):
    """Allows `extra` more bytes of private memory. Mapped files do not count."""
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (used("VmData") + extra, hard))
