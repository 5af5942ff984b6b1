"""init, tripwire, the ledger and the codemod: warm and cold through MCP, and from the command line."""

import itertools
import json
import shutil
from contextlib import ExitStack

from support.programs import commit_all
from support.projects import manifest, write

COMMANDS = {"init": ["init"], "tripwire": ["tripwire"], "ledger_render": ["ledger", "render"]}
STARTING_FILES = ("conform.toml", "specmap.toml", "specmap.json", "conform-baseline.json")


def run(bench):
    for project in (bench.tiny(), *bench.projects):
        roots = _copies(bench, project)
        _time(bench, project.name, roots, "init", _uninitialise)
        for root in roots.values():
            _fill(root, debts=20, changed=5)
        for tool in ("tripwire", "ledger_render"):
            _time(bench, project.name, roots, tool)
    for debts, changed in ((200, 1000), (2000, 10_000)):
        roots = _copies(bench, bench.tiny())
        for root in roots.values():
            _fill(root, debts, changed)
        for tool in ("tripwire", "ledger_render"):
            _time(bench, f"{debts} debts, {changed} changes", roots, tool)
    _time_codemod(bench)


def _copies(bench, project):
    return {side: bench.copy(project) for side in (("ours", "theirs") if bench.reference else ("ours",))}


def _time(bench, name, roots, tool, prepare=None, arguments=dict):
    def compare(label, act):
        before = prepare and (lambda side: prepare(roots[side]))
        bench.compare(f"{name}: {tool}, {label}", *(lambda side=side: act(side) for side in roots), before=before)

    def from_cli(side):
        flags = (
            f"--{key.replace('crate', 'crate_dir').replace('_', '-')}={value}" for key, value in arguments().items()
        )
        words = COMMANDS.get(tool, ["codemod", "add-cell"])
        return bench.command(roots[side], "rust-ai-native", *words, *flags, theirs=side == "theirs")

    def from_new_server(side):
        with getattr(bench, side)(roots[side]) as host:
            return not host.call(tool, **arguments()).is_error

    with ExitStack() as servers:
        hosts = {side: servers.enter_context(getattr(bench, side)(root)) for side, root in roots.items()}
        compare("MCP", lambda side: not hosts[side].call(tool, **arguments()).is_error)
    compare("MCP with launch", from_new_server)
    compare("CLI", from_cli)


def _time_codemod(bench):
    project, serial = bench.tiny(), itertools.count()
    bench.command(project, "rust-ai-native", "init", "--specmark")
    dependency = '[dependencies]\nspecmark = { path = "discipline/specmark" }\n'
    write(project, {"Cargo.toml": manifest("tiny", dependency), "src/lib.rs": "pub mod a;\n", "src/a.rs": "\n"})

    def cell():
        name = f"c{next(serial)}"
        # The reference takes the package's name from the folder's, as spelled.
        return {"crate": "../tiny", "cell": name, "seam": "Seam", "variant": name, "spec_uri": "spec://tiny/a#b"}

    _time(bench, "tiny", _copies(bench, project), "codemod_add_cell", arguments=cell)


def _uninitialise(root):
    shutil.rmtree(root / "discipline", ignore_errors=True)
    for name in STARTING_FILES:
        (root / name).unlink(missing_ok=True)


def _fill(root, debts, changed):
    """Registries in which each debt watches a folder of its own, and changes spread over those folders."""
    entries = [
        {
            "id": f"DBT-{n:04}",
            "severity": "P2",
            "title": "A debt",
            "disposition": "open",
            "tripwires": [f"touch:d{n}/**"],
        }
        for n in range(debts)
    ]
    write(root, {f"discipline/registry/{name}.json": json.dumps({"entries": entries}) for name in ("debt", "intent")})
    commit_all(root)
    write(root, {f"d{n % debts}/{n}.txt": "" for n in range(changed)})
