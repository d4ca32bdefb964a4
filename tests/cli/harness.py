"""Runs the built program as a user would."""
import csv
import io
import json
import lzma
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RAFTER_BUILD", SOURCE / "build"))
RAFTER = os.environ.get("RAFTER", str(BUILD / "rafter"))
SHARED = Path(os.environ.get("RAFTER_SHARED", SOURCE.parent / "shared"))
DATA = SOURCE / "tests" / "data"
GPT2 = DATA / "nvidia" / "gpt2.rafter.xz"
TUTORIAL = SOURCE / "examples" / "tutorial"

needs_shared = unittest.skipUnless(SHARED.is_dir(), f"the reference data in {SHARED} is absent")


class RafterTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def environment(self, extra=None):
        # A sanitizer's report must not pass for an ordinary failure.
        return {**os.environ, "XDG_CACHE_HOME": str(self.scratch / "cache"), "ASAN_OPTIONS": "exitcode=99",
                "UBSAN_OPTIONS": "exitcode=99", **(extra or {})}

    def unpack(self, packed):
        path = self.scratch / packed.stem
        path.write_bytes(lzma.decompress(packed.read_bytes()))
        return path

    def rafter(self, *args, status=0, env=None):
        done = subprocess.run([RAFTER, *map(str, args)], capture_output=True, text=True, errors="replace",
                              cwd=self.scratch, env=self.environment(env), stdin=subprocess.DEVNULL, timeout=300)
        self.assertEqual(done.returncode, status, f"rafter {' '.join(map(str, args))}\n{done.stderr}")
        return done

    def json(self, *args, **options):
        return json.loads(self.rafter(*args, "--format", "json", **options).stdout)

    def csv(self, *args, **options):
        return list(csv.DictReader(io.StringIO(self.rafter(*args, "--format", "csv", **options).stdout)))

    def assert_close(self, actual, expected, relative=1e-9):
        self.assertAlmostEqual(float(actual), expected, delta=abs(expected) * relative)
