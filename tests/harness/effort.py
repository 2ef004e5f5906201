"""How often tests repeat what they repeat. An emulated machine has time for fewer rounds."""
import math
import os

EFFORT = float(os.environ.get("JHSDB_EFFORT", 1))


def scaled(count: int) -> int:
    return math.ceil(count * EFFORT)
