"""Tests that need root, and running with less than root has."""
import os

import pytest

IS_ROOT = os.geteuid() == 0

# In CI they run, and so fail, rather than go missing unnoticed.
needs_root = pytest.mark.skipif(not IS_ROOT and os.environ.get("CI") != "true",
                                reason="it needs root, for namespaces or CAP_SYS_ADMIN")

# A command prefix. It takes away /proc/PID/map_files, which opens even deleted files.
WITHOUT_SYS_ADMIN = ["setpriv", "--inh-caps=-all",
                     "--bounding-set=-all,+sys_ptrace,+dac_override"] if IS_ROOT else []
