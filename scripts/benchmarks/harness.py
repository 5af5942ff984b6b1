"""Timing two sides in alternation, on scratch copies of projects."""

import itertools
import re
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from support.host import Host
from support.programs import executable
from support.projects import crate

TINY = """
    //- src/lib.rs
    //! A tiny library.

    /// Adds.
    ///
    /// ```
    /// assert_eq!(app::add(1, 2), 3);
    /// ```
    pub fn add(a: u32, b: u32) -> u32 {
        a + b
    }

    #[test]
    fn adds() {
        assert_eq!(add(2, 2), 4);
    }
"""


@dataclass
class Bench:
    scratch: Path
    work: Path
    """Where the adopted copies are, which may be left from an earlier run."""
    reference: Path | None
    """The folder with the reference's executables, if it was given."""
    projects: list[Path]
    """Projects to build. Never change these: ask for a `copy`."""
    large: Path | None
    """A large tree with its policies, which is scanned and not built."""
    rounds: int
    edited_files: list[str]
    """By their paths from a project's root."""
    disagreements: list[str] = field(default_factory=list)
    _serial: itertools.count = field(default_factory=itertools.count)

    def copy(self, project, *, built=False):
        """A scratch copy under the same folder name, with its `target` if `built`."""
        skipped = shutil.ignore_patterns(".git", *([] if built else ["target"]))
        target = self.scratch / str(next(self._serial)) / project.name
        return Path(shutil.copytree(project, target, symlinks=True, ignore=skipped))

    def tiny(self, files=TINY):
        return crate(self.scratch / str(next(self._serial)) / "tiny", files)

    def edit(self, file):
        """Change one line of a file as an agent would, without changing what it means."""
        add_item(file, f"const _: u32 = {next(self._serial)};")

    def edit_function(self, copy):
        """Change one line in the first function of the file named for this project, or else of its largest."""
        named = [copy.root / file for file in self.edited_files if (copy.root / file).exists()]
        file = named[0] if named else max(copy.main_file.parent.rglob("*.rs"), key=lambda each: each.stat().st_size)
        start = re.compile(r"^( *)(?:pub(?:\(\w+\))? )?fn .*\{\n( +)(?:core::hint::black_box.*\n +)?", re.MULTILINE)
        text = file.read_text()
        found = start.search(text)
        line = f"core::hint::black_box({next(self._serial) % 1000});\n{found[2]}"
        file.write_text(text[: found.end(2)] + line + text[found.end() :])
        return file

    def mean(self, label, ratios):
        if len(ratios) > 1:
            self.note(f"Geometric mean of {len(ratios)}: {label}", "", "", f"{statistics.geometric_mean(ratios):.2f}x")

    def ours(self, root, *flags, **options):
        return TimedHost(root, *flags, **options)

    def theirs(self, root):
        return TimedHost(command=[str(self.reference / "rust-ai-native-mcp"), "--path", str(root)])

    def command(self, root, *argv, theirs=False):
        """Whether one of our executables, or the reference's, exits 0."""
        program = self.reference / argv[0] if theirs else executable(argv[0])
        return self.shell(root, program, *argv[1:])

    def shell(self, root, *argv):
        return subprocess.run(argv, cwd=root, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0

    def compare(self, label, ours, theirs=None, *, against="reference", before=None, rounds=None, warm_up=True):
        """Print each side's median and spread. Print and give their ratio: the other side's time over ours.

        A side is a function that gives its verdict (or `None`), and the two verdicts must agree.
        `before(side)`, with "ours" or "theirs", runs untimed before each timing.
        """
        sides = {"ours": ours, **({"theirs": theirs} if theirs else {})}
        samples = {side: [] for side in sides}
        for index in range(-int(warm_up), rounds or self.rounds):
            verdicts = set()
            for side in sorted(sides, reverse=bool(index % 2)):
                if before:
                    before(side)
                started = time.perf_counter()
                verdict = sides[side]()
                if index >= 0:
                    samples[side].append(time.perf_counter() - started)
                verdicts |= set() if verdict is None else {verdict}
            if len(verdicts) > 1:
                self.disagree(label)
        if not theirs:
            self.note(label, spread(samples["ours"]))
            return None
        ratio = statistics.median(samples["theirs"]) / statistics.median(samples["ours"])
        remark = ", VERDICTS DIFFER" if label in self.disagreements else ""
        self.note(label, spread(samples["ours"]), f"{against} {spread(samples['theirs'])}", f"{ratio:.2f}x{remark}")
        return ratio

    def disagree(self, label):
        if label not in self.disagreements:
            self.disagreements.append(label)

    def note(self, label, ours, against="", ratio=""):
        print(f"| {label} | {ours} | {against} | {ratio} |", flush=True)


def add_item(file, item):
    """At the end of a Rust file, but above its module of tests, after which clippy allows nothing."""
    text = file.read_text()
    tests = re.search(r"^#\[cfg\(test\)\]\n(?:#.*\n)*mod \w+ \{", text, re.MULTILINE)
    file.write_text(f"{text[: tests.start()]}{item}\n\n{text[tests.start() :]}" if tests else f"{text}\n{item}\n")


class TimedHost(Host):
    """Checks no schema, and passes over the lines of the reference's that are not protocol."""

    checks = False

    def reply_to(self, id_, seconds=3600):
        """A real project's floor may take longer than any test."""
        return super().reply_to(id_, seconds)


def spread(seconds):
    scale, unit = (1, "s") if statistics.median(seconds) >= 1 else (1000, "ms")
    low, middle, high = (scale * value for value in (min(seconds), statistics.median(seconds), max(seconds)))
    digits = 2 if middle < 10 else 1 if middle < 100 else 0
    ends = f" ({low:.{digits}f}-{high:.{digits}f})" if len(seconds) > 1 else ""
    return f"{middle:.{digits}f} {unit}{ends}"
