"""Every core tool gives the same verdict, report and files over MCP and on each of its command lines."""

import json
import os
import re
import shutil

from support.programs import cli, commit_all
from support.projects import crate, manifest, tree, write

URI = "spec://app/design#one"
SOURCE = f"""specmark::scope!("{URI}");

pub fn one() -> u8 {{
    unsafe {{ *[1].as_ptr() }}
}}
"""
FILES = {
    ".gitignore": "target\n",
    "src/lib.rs": SOURCE,
    "spec/design.md": "# One {#one}\n\nThere is one.\n",
    "corpus/cases/a.json": json.dumps({"name": "clean", "file": "src/lib.rs", "expect": {}}),
}
CELL = {"crate": ".", "cell": "sat", "seam": "Solver", "variant": "sat", "spec_uri": URI}
AT = {"file": "src/lib.rs", "position": "4:20"}
WRONG = 'pub fn one() -> u8 { "one" }\n'

# Each row: the tool, its arguments, the status, and the command line after `rust-ai-native`.
STATIC = [
    ("conform_check", {}, "red", " conform check"),
    ("conform_freeze", {"baseline": "b.json"}, "green", "-conform --baseline b.json freeze"),
    ("conform_check", {"baseline": "b.json", "scope": "src"}, "green", "-conform check --scope=src --baseline b.json"),
    ("conform_freeze", {}, "green", " --path . conform freeze"),
    ("codemod_add_cell", CELL, "green", f" codemod add-cell . sat Solver sat {URI}"),
    ("specmap_check", {}, "red", " specmap --check"),
    ("specmap_write", {}, "green", "-specmap"),
    (
        "codemod_add_cell",
        CELL | {"cell": "dp", "variant": "dp"},
        "green",
        f" codemod add-cell --crate-dir . --cell dp --seam Solver --variant dp --spec-uri {URI}",
    ),
    ("specmap_write", {}, "green", " specmap"),
    ("specmap_check", {}, "green", "-specmap --check --path ."),
    ("trace_explain", {"target": URI}, "green", f" trace explain {URI}"),
    ("trace_explain", {"target": "SatSolver", "json": True}, "green", " trace SatSolver --json"),
    ("trace_explain", {"target": "nothing"}, "refused", " trace nothing"),
    ("health", {}, "green", " health"),
    ("ledger_render", {"check": True}, "red", " ledger render --check"),
    ("ledger_render", {}, "green", " ledger render"),
    ("tripwire", {}, "green", " tripwire"),
    ("test_gate", {}, "green", " test-gate"),
    ("fast_loop", {"cell": "app", "budget_secs": 900}, "green", " fast-loop --cell app --budget-secs 900"),
    ("floor", {}, "green", " floor"),
]
ORACLE = [
    (
        "tcg_validate",
        {"file": "src/lib.rs", "content": WRONG, "facts": True},
        "red",
        "-tcg validate src/lib.rs --json --content-from -",
    ),
    ("tcg_type", AT, "green", "-tcg type src/lib.rs --position 4:20"),
    ("tcg_complete", AT | {"max": 3}, "green", "-tcg complete src/lib.rs --position 4:20 --max 3"),
    ("tcg_scope", {"file": "src/lib.rs"}, "green", " tcg scope src/lib.rs"),
    (
        "tcg_bench",
        {"corpus": "corpus", "report": "target/r.json", "engine": "rustc"},
        "green",
        "-tcg bench --corpus corpus --report target/r.json --engine rustc",
    ),
]


def words(text, root):
    """The lines of a report, less what differs between any two runs."""
    text = re.sub(r"\d+(\.\d+)? ?m?s\b|-[0-9a-f]{16}\b|Nextest run ID \S+", "", text.replace(str(root), ""))
    noise = ("root:", "Error: ", "... ", "Compiling", "Checking", "Blocking", "Finished", "Summary")
    return {" ".join(line.split()) for line in text.splitlines() if not line.strip().startswith(noise)} - {""}


def test_every_tool_agrees_with_its_command_lines(tmp_path, serve):
    path = os.pathsep.join(each for each in os.environ["PATH"].split(os.pathsep) if not shutil.which("vibe", path=each))
    served, typed = (crate(tmp_path / side / "app", FILES) for side in ("served", "typed"))
    host = serve(served, "--report-bytes", 0, env={"PATH": path})
    called = set()

    def agree(tool, arguments, status, line):
        suffix, *argv = line.split(" ")
        reply = host.call(tool, **arguments)
        done = cli(typed, *argv, program=f"rust-ai-native{suffix}", stdin=WRONG, env={"PATH": path})
        assert (reply.status, done.returncode) == (status, int(status != "green")), (line, reply, done.stderr)
        if tool.startswith("tcg_") and tool != "tcg_bench":
            printed, given = json.loads(done.stdout), json.loads(reply.text)
            printed = {"entries": printed} if tool == "tcg_complete" else printed
            assert printed and all(given[key] == printed[key] for key in printed.keys() - {"root"}), line
        else:
            said = done.stdout + done.stderr + (done.stderr.replace("Error: ", "") if status == "refused" else "")
            assert words(reply.text, served) == words(said, typed), line
        assert tree(served) == tree(typed), line
        called.add(tool)

    agree("init", {"specmark": True}, "green", " init --specmark")
    for root in (served, typed):
        write(root, {"Cargo.toml": manifest(extra='[dependencies]\nspecmark = { path = "discipline/specmark" }\n')})
        commit_all(root)
    for row in STATIC + ORACLE:
        agree(*row)
    assert called == set(host.tools())
