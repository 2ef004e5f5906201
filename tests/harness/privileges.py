"""Tests that need root, and running with less than root has."""
import os
from pathlib import Path

import pytest

IS_ROOT = os.geteuid() == 0

# In CI they run, and so fail, rather than go missing unnoticed.
needs_root = pytest.mark.skipif(not IS_ROOT and os.environ.get("CI") != "true",
                                reason="it needs root, for namespaces or CAP_SYS_ADMIN")

# A command prefix. It takes away /proc/PID/map_files, which opens even deleted files.
WITHOUT_SYS_ADMIN = ["setpriv", "--inh-caps=-all",
                     "--bounding-set=-all,+sys_ptrace,+dac_override"] if IS_ROOT else []

# The same, with the smallest usual limit on locked memory: perf events as any user has them.
AS_PLAIN_USER = [*WITHOUT_SYS_ADMIN, "prlimit", "--memlock=65536"]

_PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
needs_perf_events = pytest.mark.skipif(
    os.environ.get("CI") != "true" and not (_PARANOID.exists() and int(_PARANOID.read_text()) <= 2),
    reason="it needs kernel.perf_event_paranoid to be 2 or less")

# A command prefix under which even root is bound by the modes of files.
BOUND_BY_MODES = ["setpriv", "--inh-caps=-all",
                  "--bounding-set=-all,+sys_ptrace"] if IS_ROOT else []

# A command prefix that leaves root no more rights than any user has over its own processes.
WITHOUT_CAPABILITIES = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"] if IS_ROOT else []
