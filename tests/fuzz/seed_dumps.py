"""seed_dumps.py FOLDER: writes small HPROF files, which have every kind of entry."""
import sys
from pathlib import Path

from harness.made_hprof import samples

for number, data in enumerate(samples()):
    Path(sys.argv[1], str(number)).write_bytes(data)
