"""Writes each tool's section of docs/tools.md from their declarations: `python scripts/tool_reference.py [PAGE]`."""

import sys
from pathlib import Path

from rust_ai_native.adapters import toolsets
from rust_ai_native.supervisor.cli.parsing import flags_of
from rust_ai_native.supervisor.tools.fields import parameters_of
from rust_ai_native.supervisor.tools.schema import input_schema, output_schemas

PAGE = Path(__file__).parents[1] / "docs/tools.md"
MARK = "<!-- scripts/tool_reference.py writes the rest of this page from the declarations. -->"
SHARED = {"language", "root", "wait_secs", "resume", "run", "offset"}
SHARED_RESULTS = {
    *("status", "verdict", "root", "run", "log", "log_uri", "omitted", "remarks", "issues", "page", "next_offset"),
    *("step", "tests_done", "tests_total", "failures_so_far", "waiting_for", "next_call"),
}


def section(tool, output):
    spellings = " or ".join(f"`rust-ai-native {command}`" for command in tool.commands)
    yield f"### {tool.name}\n\n{tool.doc}\n\nCommand: {spellings}"
    schema = input_schema(tool)["properties"]
    if own := [each for each in parameters_of(tool.arguments) if each.name not in SHARED]:
        rows = ["| Argument | Type | Command line | Meaning |", "|---|---|---|---|"]
        for each in own:
            spelled = [*([each.name.upper()] if each.field.positional else []), *flags_of(each)]
            flags = "" if each.field.only == "mcp" else ", ".join(f"`{flag}`" for flag in spelled)
            name = f"`{each.name}`{' (required)' * each.required}" if each.name in schema else ""
            meaning = each.described.replace("|", "\\|")
            rows.append(f"| {name} | {schema.get(each.name, {}).get('type', '')} | {flags} | {meaning} |")
        yield "\n".join(rows)
    yield f"Result fields: {', '.join(f'`{name}`' for name in output['properties'] if name not in SHARED_RESULTS)}."


def sections():
    for name, registry in toolsets.SETS.items():
        yield f"## The `{name}` set"
        outputs = output_schemas(registry())
        for tool in registry():
            yield from section(tool, outputs[tool.name])


if __name__ == "__main__":
    page = Path(sys.argv[1]) if sys.argv[1:] else PAGE
    by_hand = page.read_text().partition(MARK)[0]
    page.write_text(by_hand + "\n\n".join([MARK, *sections()]) + "\n")
