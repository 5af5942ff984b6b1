"""Asking a person which loosenings to allow."""

import sys
from functools import partial
from pathlib import Path

import trio

from rust_ai_native.adapters.gates.loosening.allowances import allow, is_allowed
from rust_ai_native.adapters.gates.loosening.check import find_loosenings
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal


def ask_about_each(root: Path, base: str | None) -> int:
    """Exits 0 once nothing is left that would turn the floor red."""
    # An agent's shell has no terminal, so it cannot do this in passing.
    if not sys.stdin.isatty():
        raise Refusal("only a person allows a loosening; ask the user to run this command in a terminal")
    call = Call(Place(root, confined=False), Services(), Journal("allow-loosening"))
    found = trio.run(partial(find_loosenings, call, base, may_build=True))
    pending = [each for each in found.loosenings if not is_allowed(root, each)]
    allowed = 0
    for loosening in pending:
        shown = "".join(letter if letter.isprintable() else "?" for letter in loosening.line)
        print(f"{shown}\nAllow it? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            allow(root, loosening)
            allowed += 1
    print(f"allowed {allowed} of {len(pending)} loosening(s) since {base or 'HEAD'}")
    return 0 if allowed == len(pending) else 1
