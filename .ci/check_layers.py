"""Checks that each folder of src/ includes only from those above it, and fits on a screen."""
import re
import sys
from pathlib import Path
from typing import Iterator

SOURCE = Path(__file__).resolve().parents[1] / "src"

# Folders that share a row may not include each other. Subfolders of one folder may.
LAYERS = [["base"], ["arch"], ["target"], ["native"], ["hotspot"], ["unwind"], ["locate"],
          ["session"], ["formats"], ["graph"], ["analysis"], ["profile"], ["triage"],
          ["render", "api"],
          ["compat"], ["commands"], ["cli"]]
LEVELS = {folder: level for level, row in enumerate(LAYERS) for folder in row}
MOST_FILES = 32


def violations(path: Path) -> Iterator[str]:
    folder = path.relative_to(SOURCE).parts[0]
    if folder not in LEVELS:
        yield f"{path}: {folder} has no place in LAYERS"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not (include := re.match(r'\s*#\s*include\s*"([^"/]+)', line)):
            continue
        included = include[1]
        if included in (folder, "jhsdb"):  # the public headers are open to all
            continue
        if included not in LEVELS:
            yield f'{path}:{number}: name the header as "FOLDER/FILE"'
        elif LEVELS[included] >= LEVELS[folder]:
            yield f"{path}:{number}: {folder} may not include from {included}"


def crowded_folders() -> Iterator[str]:
    for folder in sorted(SOURCE.rglob("*/")):
        if folder.is_dir() and (count := len(list(folder.iterdir()))) > MOST_FILES:
            yield f"{folder}: {count} files are too many for one folder"


def main() -> int:
    found = [message for path in sorted(SOURCE.rglob("*.[ch]")) for message in violations(path)]
    found += crowded_folders()
    for message in found:
        print(message, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
