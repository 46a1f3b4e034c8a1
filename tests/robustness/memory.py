"""Measures and caps the memory of this process. A cap lasts, so use it in `isolated` tests."""

import re
from pathlib import Path

MIB = 1 << 20


def used(kind="VmRSS"):
    """Bytes, by the name of their line in /proc/self/status."""
    return 1024 * int(re.search(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def cap(extra, kind="VmSize"):
    """Allows `extra` more bytes of address space or, for "VmData", of private writable memory."""
    import resource

    limit = {"VmSize": resource.RLIMIT_AS, "VmData": resource.RLIMIT_DATA}[kind]
    resource.setrlimit(limit, (used(kind) + extra, resource.getrlimit(limit)[1]))
