"""What the machine that runs the tests is, and can do."""
import ctypes
import os
import platform

IS_AARCH64 = platform.machine() == "aarch64"
PAGE_SIZE = os.sysconf("SC_PAGE_SIZE")

AT_HWCAP, SIGNING, SVE = 16, 1 << 30, 1 << 22
_getauxval = ctypes.CDLL(None).getauxval
_getauxval.restype = ctypes.c_uint64
CAPABILITIES = int(_getauxval(AT_HWCAP)) if IS_AARCH64 else 0
SIGNS_RETURN_ADDRESSES = bool(CAPABILITIES & SIGNING)
HAS_SVE = bool(CAPABILITIES & SVE)
