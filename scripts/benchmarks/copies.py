"""A real project's copies, one for each side of a comparison, built and ready to be edited."""

import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import msgspec
import tomlkit

from benchmarks.harness import add_item
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.supervisor.files import remove
from support.programs import commit_all, executable, git

_FAILING_TEST = """#[test]
fn planted_test() {
    assert_eq!("1".len(), 2);
}"""
_AS_GIVEN, _READY = "as-given", "ready"
"""Tags in each copy's repository."""


class Copy:
    """One side's copy. It is made if the work folder lacks it, and otherwise put back as it was when ready."""

    def __init__(self, bench, project, side, built=None):
        """A new copy starts with the `target` of the folder `built`, or of the project, to spare its dependencies."""
        self.root = bench.work / side / project.name
        if not (self.root / ".git").exists():
            self._make(project, (built or project) / "target")
        self.is_ready = bool(git(self.root, "tag", "--list", _READY))
        self.restore()

    def restore(self):
        git(self.root, "reset", "--hard", _READY if self.is_ready else _AS_GIVEN)
        git(self.root, "clean", "-fd")

    def start_again(self):
        """As it was given, but with what has been built."""
        if self.is_ready:
            git(self.root, "tag", "--delete", _READY)
        self.is_ready = False
        self.restore()

    def mark_ready(self):
        commit_all(self.root)
        git(self.root, "tag", _READY)
        self.is_ready = True

    def add(self, item):
        add_item(self.main_file, item)

    def add_failing_test(self):
        """A unit test, or an integration test where the manifest turns the library's own tests off."""
        library = self.main_package.library
        if library and not library.test:
            file = self.main_package.folder / "tests/planted.rs"
            file.parent.mkdir(exist_ok=True)
            file.write_text(_FAILING_TEST + "\n")
        else:
            self.add(_FAILING_TEST)

    @cached_property
    def workspace(self):
        argv = ["cargo", "metadata", "--no-deps", "--format-version=1"]
        document = subprocess.run(argv, cwd=self.root, capture_output=True, check=True).stdout
        return msgspec.json.decode(document, type=Workspace)

    @cached_property
    def main_package(self):
        """The one that is edited: the root's package, or else the library with the most source."""
        members = self.workspace.members
        at_root = [each for each in members if each.folder == self.root]
        return max(at_root or [each for each in members if each.library] or members, key=source_bytes)

    @property
    def main_file(self):
        return crate_root(self.main_package)

    def _make(self, project, target):
        def left_out(folder, names):
            return [".git", "target"] if Path(folder) == project else [".git"]

        remove(self.root)
        shutil.copytree(project, self.root, symlinks=True, ignore=left_out)
        if target.is_dir():
            shutil.copytree(target, self.root / "target", symlinks=True, ignore=shutil.ignore_patterns("incremental"))
        for verb in ("fetch", "fmt"):
            subprocess.run(["cargo", verb], cwd=self.root, capture_output=True, check=True)
        git(self.root, "init", "-q")
        (self.root / ".git/info").mkdir(exist_ok=True)
        (self.root / ".git/info/exclude").write_text("target\n")
        commit_all(self.root)
        git(self.root, "tag", _AS_GIVEN)


def adopted(bench, project):
    """Our copy, after adoption."""
    copy = Copy(bench, project, "ours")
    if not copy.is_ready:
        adopt(copy)
    return copy


def with_default_features(bench, project):
    """A copy whose floor is formatting, tests and clippy, whatever its CI checks besides."""
    copy = Copy(bench, project, "default-features")
    if not copy.is_ready:
        remove(copy.root / ".github")
        _init(copy)
        settings = tomlkit.parse((file := copy.root / "rust-ai-native.toml").read_text())
        settings.pop("configuration", None)
        file.write_text(settings.as_string())
        copy.mark_ready()
    return copy


def adopt(copy):
    """With the discipline, since the reference's floor always runs those gates."""
    _init(copy, "--discipline")
    copy.mark_ready()


def _init(copy, *flags):
    done = subprocess.run([executable(), "init", "--adopt", *flags], cwd=copy.root, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"cannot adopt {copy.root}:\n{done.stdout}{done.stderr}")


def crate_root(package):
    target = package.library or next(each for each in package.targets if each.kind == ["bin"])
    return Path(target.src_path)


def source_bytes(package):
    return sum(file.stat().st_size for file in crate_root(package).parent.rglob("*.rs"))
