"""`compared(before, after)` gives the findings for an edit of one package, with neither cargo nor git."""

import pytest

from rust_ai_native.adapters.cargo.metadata import Package, Target, Workspace
from rust_ai_native.adapters.gates.loosening.comparison import compare
from rust_ai_native.adapters.gates.loosening.generated import needs_build
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from support.calls import plain_call
from support.projects import manifest, write


def workspace_of(root, files):
    """What cargo finds in a package with the default feature `on` and the feature `off`."""
    targets = [Target("app", ["lib"], f"{root}/src/lib.rs", "2021", doctest=True, test=True)]
    for path in files:
        if path.startswith("tests/") and path.count("/") == 1 and path.endswith(".rs"):
            targets.append(Target(path[6:-3], ["test"], f"{root}/{path}", "2021", test=True))
        elif path == "build.rs":
            targets.append(Target("build-script-build", ["custom-build"], f"{root}/{path}", "2021"))
    package = Package(
        "app", "app", "0.1.0", f"{root}/Cargo.toml", targets, [], {"default": ["on"], "on": [], "off": []}
    )
    return Workspace([package], ["app"], str(root), f"{root}/target")


def features_of(selection):
    build = selection.build
    enabled = {*build.features, *([] if build.no_default_features else ["default", "on"])}
    return {each.name: set(each.features) if build.all_features else enabled for each in selection.packages}


class Compared:
    def __init__(self, root, before, after):
        """A text stands for `src/lib.rs`. `after` holds only what changes, with `None` for a deleted file."""
        before, after = ({"src/lib.rs": files} if isinstance(files, str) else files for files in (before, after))
        before = {"Cargo.toml": manifest(), "src/lib.rs": "", **before}
        files = {path: text for path, text in (before | after).items() if text is not None}
        call = plain_call(write(root, files))
        old = ProjectRevision(
            call, workspace_of(root, before), after, {path: before.get(path) for path in after}, features_of
        )
        new = ProjectRevision(call, workspace_of(root, files), after, {}, features_of)
        findings = compare(old, new, list(after))
        self.loosened = [f"{file}: {what}" for file, what in dict.fromkeys(findings.loosened + findings.doubtful)]
        self.to_review = [f"{file}: {what}" for file, what in findings.to_review]
        self.unfinished = [what for _, what in findings.unfinished]
        self.needs_build = bool(findings.doubtful) or needs_build(old, new, list(after))


@pytest.fixture
def compared(tmp_path):
    return lambda before, after: Compared(tmp_path, before, after)
