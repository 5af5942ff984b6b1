"""How many bytes a result costs its reader, as text and as structure."""

import json

from benchmarks.copies import adopted
from benchmarks.floor import require_green

MISTAKE = "fn planted_error() -> u8 {\n    true\n}"


def run(bench):
    for project in bench.projects:
        _results(bench, adopted(bench, project))
    with bench.ours(bench.tiny(), "--tools", "everyday") as host:
        shown = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in host.tools().values()]
    bench.note(
        f"`everyday`: {len(shown)} names, descriptions and input schemas", f"{_size(shown):,} B", "target 10,000 B"
    )


def _results(bench, copy):
    name, file = copy.root.name, str(copy.main_file.relative_to(copy.root))

    def note(label, reply, status, target):
        if reply.status != status:
            bench.disagree(f"{name}: {label}")
        text, structure = len(reply.text.encode()), _size(reply.data)
        # A floor always lists its steps, however many it has.
        verdict = "met" if max(text, structure - _size(reply.data.get("steps", ""))) <= target else "missed"
        bench.note(f"{name}: {label}", f"text {text:,} B, structure {structure:,} B", f"target {target:,} B", verdict)

    with bench.ours(copy.root) as host:
        note("green floor", require_green(host), "green", 1500)
        saved = copy.main_file.read_text()
        note(
            "green `tcg_validate`",
            host.call("tcg_validate", file=file, content=f"{saved}\nconst _: u8 = 0;\n"),
            "green",
            600,
        )
        # The target for a red result is its one failure, and 800 bytes more.
        reply = host.call("tcg_validate", file=file, content=f"{saved}\n{MISTAKE}\n")
        note("red `tcg_validate`, one error", reply, "red", _size(reply.data["diagnostics"][:1]) + 800)
        faults = {"one error": lambda: copy.add(MISTAKE), "one failing test": copy.add_failing_test}
        for label, plant in faults.items():
            copy.restore()
            plant()
            reply = host.call("floor")
            note(f"red floor, {label}", reply, "red", _size(reply.data["errors"][:1]) + 800)


def _size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())
