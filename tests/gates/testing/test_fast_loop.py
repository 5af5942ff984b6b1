"""The fast loop's cells, budget and stored report."""

import json

from support.programs import cli
from support.projects import manifest
from support.suites import FAIL, PASS, lib, with_baseline


def workspace(project):
    files = {"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["a", "b", "c"]\n'}
    sources = {
        "a": lib(FAIL, PASS)["src/lib.rs"] + "#[test] #[ignore] fn later() {}",
        "b": "/// ```\n/// assert!(false);\n/// ```\npub fn f() {}\n",
        "c": "",
    }
    for name, source in sources.items():
        files |= {f"{name}/Cargo.toml": manifest(name), f"{name}/src/lib.rs": source}
    return project(files)


def test_every_cell_runs_and_the_report_is_stored(project, serve):
    root = workspace(project)
    reply = serve(root).call("fast_loop")
    assert reply.is_error and "one is not two" in reply.text
    stored = (root / "target/fast-loop/report.json").read_text()
    cells = json.loads(stored)
    assert stored == json.dumps(cells, indent=2) and cells == reply.data["cells"]
    assert list(cells[0]) == ["cell", "seconds", "tests", "passed", "within_budget"]
    assert [(each["cell"], each["tests"], each["passed"]) for each in cells] == [
        ("a", 3, False),
        ("b", 0, False),
        ("c", 0, True),
    ]


def test_the_baseline_applies_and_the_budget_binds_only_when_enforced(project):
    root = with_baseline(workspace(project), {"a t0": "failing-known"})
    done = cli(root, "fast-loop", "--cell", "a", "--budget", 0)
    assert done.returncode == 0 and "OVER BUDGET" in done.stderr
    assert cli(root, "fast-loop", "--cell=a", "--budget-secs=0", "--enforce-budget").returncode == 1


def test_an_unknown_cell_is_refused_by_name(project, serve):
    reply = serve(workspace(project)).call("fast_loop", cell="--all")
    assert reply.status == "refused" and "`--all`" in reply.text and "a, b, c" in reply.text
