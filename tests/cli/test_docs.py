import re
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

from harness import BUILD, RAFTER, SOURCE, TUTORIAL, RafterTest

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
QUOTED = re.compile(r"^\$ rafter (.*(?:suite|demo|slow|workers|fixed)\.rafter.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


class DocsTest(RafterTest):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(
                r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")
            ):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), page.name)

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text(encoding="utf-8")
        self.assertEqual([page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme], [])

    def test_quoted_output_is_what_rafter_prints(self):
        """Covers the console blocks on bundled recordings. A line of ... stands for any lines."""
        for packed in SOURCE.glob("examples/*/*.rafter.xz"):
            self.unpack(packed)
        (self.scratch / "examples").symlink_to(SOURCE / "examples")
        blocks = [(page, *block) for page in PAGES for block in QUOTED.findall(page.read_text(encoding="utf-8"))]
        self.assertLessEqual({"README.md", "tutorial.md"}, {page.name for page, _, _ in blocks})
        for page, command, quoted in blocks:
            with self.subTest(page=page.name, command=command):
                printed = self.rafter(*shlex.split(command), env={"COLUMNS": "120"}).stdout
                for part in re.split(r"^\.\.\.\n", quoted, flags=re.MULTILINE):
                    self.assertIn(part, printed)
                    printed = printed[printed.index(part) + len(part):]

    def test_the_demo_follows_the_tutorial(self):
        printed = subprocess.run([SOURCE / "scripts" / "demo"], capture_output=True, encoding="utf-8", check=True,
                                 env=self.environment({"RAFTER_BUILD": str(BUILD), "CUDA_VISIBLE_DEVICES": ""})).stdout
        self.assertEqual(re.findall(r"^\$ rafter (\w+)", printed, re.MULTILINE),
                         ["analyze", "diff", "analyze", "annotate", "diff", "explain"])
        for part in "train.py:87", "num_workers=8", "train.py:31", "multiply_kernel is faster":
            self.assertIn(part, printed)

    def test_the_tutorial_s_fixes_lead_from_each_recording_to_the_next(self):
        text = (TUTORIAL / "train.py").read_text(encoding="utf-8")
        tutorial = (SOURCE / "docs" / "tutorial.md").read_text(encoding="utf-8")
        fixes = re.findall(r"^-(    .*)\n\+(.*)", tutorial, re.MULTILINE)
        for name, (old, new) in zip(("slow", "workers", "fixed"), [("", ""), *fixes], strict=True):
            text = text.replace(old, new)
            with closing(sqlite3.connect(self.unpack(TUTORIAL / f"{name}.rafter.xz"))) as db:
                self.assertEqual(db.execute("SELECT text FROM source_files WHERE text != ''").fetchall(), [(text,)])

    def test_the_metric_reference_is_current(self):
        subprocess.run([sys.executable, SOURCE / "scripts" / "metric-reference.py", RAFTER, self.scratch], check=True)
        for name in "metrics-amd.md", "metrics-nvidia.md":
            self.assertTrue(
                (self.scratch / name).read_bytes() == (SOURCE / "docs" / name).read_bytes(), "run make reference"
            )
