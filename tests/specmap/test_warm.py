"""After any series of changes, a warm answer equals a cold one."""

import os
import random
import shutil
import time

import pytest

from rust_ai_native.adapters.project.changes import SETTLING_NS

pytestmark = pytest.mark.quick

COMPARED = {"status", "verdict", "suspects", "orphans", "warnings", "notes", "unread", "explanation"}
# Each template keeps its size whatever the digits.
TEMPLATES = {
    "src/m{}.rs": '#[spec(implements = "spec://n/D{}#a", r = {})]\npub fn f() {{}}\npub fn g{}() {{}}\n',
    "spec/D{}.md": "# T{} {{#a}}\n`req r{}`\n\n- @fact:F{} x\n",
    "spec/D{}.xml": '<spec xmlns="https://vibevm.org/spec/1"><a title="{}"><p>`req r{}` {}</p></a></spec>',
    "spec/x/D{}.md": "# T{} {{#a}}\n@fact:K `req r{}` {}\n",
    "s/s{}.jtd.json": '{{"metadata": {{"spec": {{"informs": "spec://n/D{}#a"}}}}, "definitions": {{"d{}{}": {{}}}}}}',
}


def answers(app):
    (app.root / "specmap.json").unlink(missing_ok=True)
    replies = app.write(), app.check(), app.trace("spec://n/Fixed#a", json=True)
    return app.stored, [{key: value for key, value in each.data.items() if key in COMPARED} for each in replies]


def change(root, dice):
    pattern, template = dice.choice(list(TEMPLATES.items()))
    path, other = (root / pattern.format(number) for number in dice.sample(range(1, 7), 2))
    text = template.format(*dice.choices(range(1, 7), k=3))
    action = dice.choice(["sly", "sly", "edit", "rename", "delete", "break"]) if path.exists() else "edit"
    if action == "sly":
        before = path.stat()
        path.write_text(text)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif action == "rename":
        path.replace(other)
    elif action == "delete":
        path.unlink()
    else:
        path.write_bytes(b"\xff" if action == "break" else text.encode())


@pytest.mark.parametrize("seed", [1, 2])
def test_warm_equals_cold(traced, seed):
    dice = random.Random(seed)
    files = {path.format(n): text.format(n, 1, 1) for path, text in TEMPLATES.items() for n in range(1, 5)}
    app = traced({**files, "spec/Fixed.md": "# A {#a}"}, 'schema_roots = ["s"]')
    time.sleep(SETTLING_NS / 1e9 + 0.1)  # Until then no stamp is trusted, and every file is read again anyway.
    seen = {answers(app)[0]}
    for step in range(25):
        for _ in range(dice.randint(1, 3)):
            change(app.root, dice)
        cold = type(app)(app.host, shutil.copytree(app.root, app.root.with_name(f"cold{step}")))
        warm = answers(app)
        assert warm == answers(cold), f"step {step}"
        seen.add(warm[0])
    assert len(seen) > 15
    (app.root / "specmap.json").unlink()
    app.cli("specmap")
    assert app.stored == cold.stored
