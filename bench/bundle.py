#!/usr/bin/env python3
"""Makes a copy of a recording that is small and neutral enough to keep in the repository.

usage: bundle.py RECORDING COPY.rafter.xz

Every launch, count, sample and source line stays. The copy lacks the kernels' binaries and the summaries that rafter
derives from the launches, and it does not say which machine or folders the program ran in.
"""

import lzma
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

# pb=0 because SQLite does not align its records.
XZ = [{"id": lzma.FILTER_LZMA2, "preset": 6 | lzma.PRESET_EXTREME, "pb": 0}]


def neutral_path(path: str) -> str:
    """Libraries keep enough of their paths for rafter to tell them from the user's own files."""
    library = re.search(r"/lib/python[\d.]+/.*", path)
    if library:
        return "/usr" + library[0]
    return path if path.startswith("/usr/") else Path(path).name


def neutral_command(command: str) -> str:
    return " ".join(Path(word).name for word in command.split())


def bundle(recording: Path, copy: Path) -> int:
    """Returns the copy's size."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(shutil.copyfile(recording, Path(scratch, "copy.rafter")))
        with closing(sqlite3.connect(path)) as database:
            database.create_function("neutral_path", 1, neutral_path)
            database.create_function("neutral_command", 1, neutral_command)
            database.executescript("""
                DELETE FROM attachments;
                DELETE FROM summaries;
                UPDATE source_files SET path = neutral_path(path);
                UPDATE properties SET value = neutral_command(value) WHERE key = 'command';
                UPDATE processes SET command = neutral_command(command), host = '';
                UPDATE devices SET host = '', uuid = '';
                VACUUM""")
        return copy.write_bytes(lzma.compress(path.read_bytes(), filters=XZ))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(f"{bundle(Path(sys.argv[1]), Path(sys.argv[2])):,} bytes")
