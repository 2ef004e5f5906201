"""Where the build put things."""
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("JHSDB_BUILD", ROOT / "build")).resolve()
PROGRAM = Path(os.environ.get("JHSDB_PROGRAM", BUILD / "jhsdb-c")).resolve()
APPS = Path(os.environ.get("JHSDB_APPS", BUILD / "testapps")).resolve()
JNA = "/usr/share/java/jna.jar"
