"""First and warm answers of the analyzer's tools beside the reference's, and each navigation tool."""

import re
from contextlib import ExitStack

PROBE = """
/// A place to ask about.
pub fn benchmark_probe(number: Option<u32>) -> u32 {
    number.unwrap_or(0)
}
"""
WARM_ROUNDS = 30


def run(bench):
    for project in [None, *bench.projects]:
        roots = {side: bench.copy(project) if project else bench.tiny() for side in ("ours", "theirs")}
        file = _largest_source(roots["ours"])
        for root in roots.values():
            with open(root / file, "a") as source:
                source.write(PROBE)
        _oracle(bench, roots, file)
        _navigation(bench, roots["ours"], file)


def _largest_source(root):
    """Of the crate roots, which no `cfg` turns off."""
    roots = [path for path in root.glob("**/src/*.rs") if path.name in ("lib.rs", "main.rs")]
    return max(roots, key=lambda path: path.stat().st_size).relative_to(root).as_posix()


def _oracle(bench, roots, file):
    name = roots["ours"].name
    line = (roots["ours"] / file).read_text().count("\n") - 1
    start = {"ours": bench.ours, **({"theirs": bench.theirs} if bench.reference else {})}
    questions = {
        "tcg_type": ({"position": f"{line}:12"}, "fn unwrap_or"),
        "tcg_complete": ({"position": f"{line}:11", "prefix": "is_some"}, "is_some_and"),
        "tcg_scope": ({"position": f"{line}:4"}, '"symbols"'),
    }

    def is_right(host, tool):
        arguments, expected = questions[tool]
        return expected in host.call(tool, file=file, **arguments).text

    def first(side, tool):
        with start[side](roots[side]) as host:
            return is_right(host, tool)

    for tool in questions:
        # The untimed round of the first tool builds each side's macros, as any earlier session would have.
        sides = [lambda side=side, tool=tool: first(side, tool) for side in start]
        bench.compare(f"{name}: first {tool}", *sides, rounds=min(bench.rounds, 3), warm_up=tool == "tcg_type")
    with ExitStack() as stack:
        hosts = [stack.enter_context(start[side](roots[side])) for side in start]
        for tool in questions:
            sides = [lambda host=host, tool=tool: is_right(host, tool) for host in hosts]
            bench.compare(f"{name}: warm {tool}", *sides, rounds=WARM_ROUNDS)
        for tool in questions:
            # The reference would answer from the old text, so both are given the new one.
            saved = (roots["ours"] / file).read_text()
            drafts = {side: iter(range(10**6)) for side in hosts}

            def edited(host, tool=tool, saved=saved, drafts=drafts):
                arguments, expected = questions[tool]
                content = re.sub(r"\(0\)\n}\n$", f"({next(drafts[host])})\n}}\n", saved)
                return expected in host.call(tool, file=file, content=content, **arguments).text

            sides = [lambda host=host, edited=edited: edited(host) for host in hosts]
            bench.compare(f"{name}: {tool} of a new draft", *sides, rounds=WARM_ROUNDS)


def _navigation(bench, root, file):
    calls = [
        ("find_symbol", {"name": "benchmark_probe"}),
        ("find_symbol", {"name": "Vec::push"}),
        ("find_references", {"name": "benchmark_probe"}),
        ("find_references", {"name": "Option::unwrap_or"}),
        ("outline", {"file": file}),
        ("rename_preview", {"name": "benchmark_probe", "new_name": "renamed_probe"}),
    ]
    with bench.ours(root, "--tools", "core,dev") as host:
        for tool, arguments in calls:

            def ask(tool=tool, arguments=arguments):
                reply = host.call(tool, **arguments)
                assert not reply.is_error, reply

            label = f"{root.name}: {tool} {arguments.get('name', '')}"
            bench.compare(f"{label}, first", ask, rounds=1, warm_up=False)
            bench.compare(f"{label}, warm", ask, warm_up=False)
