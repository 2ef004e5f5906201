"""What the machine that runs the tests is, and can do."""
import ctypes
import os
import platform

IS_AARCH64 = platform.machine() == "aarch64"
PAGE_SIZE = os.sysconf("SC_PAGE_SIZE")

_AT_HWCAP = 16
_CAPABILITIES = int(ctypes.CDLL(None).getauxval(_AT_HWCAP)) if IS_AARCH64 else 0
SIGNS_RETURN_ADDRESSES = bool(_CAPABILITIES >> 30 & 1)
HAS_SVE = bool(_CAPABILITIES >> 22 & 1)
