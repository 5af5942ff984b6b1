"""`tcg_validate` beside the reference and bare cargo, its verdicts on seeded edits, and `cargo_check`."""

import itertools
import json
import random
import re
import subprocess
from collections import Counter

CHECK = ("cargo", "check", "--workspace", "--all-targets")
MISTAKES = """
pub fn mistyped_{0}(text: &str) -> String {{ text }}
pub fn moved_{0}(text: String) {{ drop(text); drop(text) }}
pub fn unknown_{0}(list: Vec<u8>) -> usize {{ list.length() }}
"""
# Each pattern, and what an edit puts in place of one of its matches.
EDITS = {
    "drop an argument": (r"(\b[a-z_]+\()[^(),\n\"']+, ", r"\1"),
    "change a type": (r"(: |-> )(?:u8|u32|u64|usize|bool|String|&str)\b", r"\1i16"),
    "reuse a moved value": (r"(?m)^( +let (?:mut )?([a-z]\w*) = [^;\n]*;)$", r"\1 drop(\2); drop(\2);"),
    "rename": (r"\b((?:fn|struct|enum) \w+)", r"\1_2"),
    "harmless": (r"(?m)^( +)(let )", r"\1let _unread = 1; \2"),
}
EDITS_PER_PROJECT = 40
_serial = itertools.count()


def run(bench):
    for project in [bench.tiny(), *bench.projects]:
        root = bench.copy(project)
        if not bench.shell(root, *CHECK):
            bench.note(project.name, "left out: cargo check fails on it")
            continue
        files = sorted(path.relative_to(root) for path in root.glob("**/src/**/*.rs") if "target" not in path.parts)
        file = str(min(files, key=lambda path: (len(path.parts), path.name != "lib.rs")))
        first_answers(bench, root, file)
        with bench.ours(root, "--tools", "core,dev") as ours:
            warm_answers(bench, ours, root, file)
            cargo_check(bench, ours, root, file)
            if project in bench.projects:
                seeded_edits(bench, ours, root, files)


def first_answers(bench, root, file):
    """From launch to a red verdict on a mistake that both sides can see, after the user's own `cargo check`."""
    draft = (root / file).read_text() + MISTAKES.format(0)
    copies = {}

    def prepare(side):
        copies[side] = bench.copy(root, built=True)
        bench.shell(copies[side], *CHECK)

    def first(side):
        with getattr(bench, side)(copies[side]) as host:
            return host.call("tcg_validate", file=file, content=draft).is_error

    theirs = bench.reference and (lambda: first("theirs"))
    label = f"{root.name}: first tcg_validate"
    bench.compare(label, lambda: first("ours"), theirs, before=prepare, rounds=min(bench.rounds, 3), warm_up=False)


def warm_answers(bench, ours, root, file):
    saved, theirs = (root / file).read_text(), bench.copy(root, built=True)
    ours.call("tcg_validate", file=file)
    ours.call("tcg_validate", file=file, engine="analyzer")  # Its loading would slow either side.

    def bare(text):
        (theirs / file).write_text(text)
        return not bench.shell(theirs, *CHECK)

    def ask(host):
        return lambda text: host.call("tcg_validate", file=file, content=text).is_error

    def compare(label, addition, other, against):
        sides = [lambda side=side: side(saved + addition.format(next(_serial))) for side in (ask(ours), other)]
        bench.compare(f"{root.name}: warm tcg_validate, {label}", *sides, against=against)

    compare("green", "\n#[allow(dead_code)]\nfn added() -> u32 {{ {0} }}\n", bare, "cargo check")
    compare("red", MISTAKES, bare, "cargo check")
    if bench.reference:
        with bench.theirs(theirs) as reference:
            compare("red", MISTAKES, ask(reference), "reference")


def cargo_check(bench, ours, root, file):
    saved = (root / file).read_text()

    def checked():
        return not ours.call("cargo_check").is_error

    sides = (checked, lambda: bench.shell(root, *CHECK))
    bench.compare(f"{root.name}: cargo_check", *sides, against="cargo check", before=lambda _: bench.edit(root / file))
    (root / file).write_text(saved + MISTAKES.format(0))
    reply = ours.call("cargo_check")
    plain = subprocess.run(CHECK, cwd=root, capture_output=True).stderr
    structure = json.dumps(reply.data, separators=(",", ":"), ensure_ascii=False)
    sizes = f"text {len(reply.text.encode())} B, structure {len(structure.encode())} B"
    bench.note(f"{root.name}: red cargo_check, size", sizes, f"cargo check {len(plain)} B")
    (root / file).write_text(saved)


def seeded_edits(bench, ours, root, files):
    """Each edit is given to us as a draft, and saved in another copy for cargo."""
    theirs, chance, tally = bench.copy(root, built=True), random.Random(4), Counter()
    texts = {file: (root / file).read_text() for file in files}
    label = f"{root.name}: seeded edits"
    for pattern, replacement in itertools.islice(itertools.cycle(EDITS.values()), EDITS_PER_PROJECT):
        places = [(file, match) for file, text in texts.items() for match in re.finditer(pattern, text)]
        if not (places := [(file, match) for file, match in places if not _in_a_comment(match)]):
            continue
        file, match = chance.choice(places)
        draft = texts[file][: match.start()] + match.expand(replacement) + texts[file][match.end() :]
        reply = ours.call("tcg_validate", file=str(file), content=draft)
        status = reply.status
        (theirs / file).write_text(draft)
        expected = "green" if bench.shell(theirs, *CHECK) else "red"
        (theirs / file).write_text(texts[file])
        if status == expected:
            tally[f"both {status}"] += 1
        elif expected == "green" and "cargo does not compile" in reply.data["verdict"]:
            tally["named as not compiled"] += 1
        else:
            tally[f"{status} where cargo is {expected} ({file})"] += 1
            bench.disagreements.append(label)
    bench.note(label, ", ".join(f"{count} {what}" for what, count in tally.most_common()))


def _in_a_comment(match):
    return "//" in match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
