"""gblur as a guest in other programs: forks, threads, signals, failing devices, huge arrays."""
