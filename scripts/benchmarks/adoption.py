"""`init --adopt`, from the project as it was given; and the cargo commands that its settings then stand for."""

import shlex

from benchmarks.by_hand import ByHand
from benchmarks.copies import Copy, adopt


def run(bench):
    for project in bench.projects:
        copy = Copy(bench, project, "ours")
        copy.start_again()
        bench.compare(f"{project.name}: `init --adopt`", lambda copy=copy: adopt(copy), rounds=1, warm_up=False)
        commands = ByHand(bench, project, copy).commands
        bench.note(f"{project.name}: its checks by hand", "", "; ".join(f"`{shlex.join(each)}`" for each in commands))
