"""All that an agent waits in a task of ten edits, hooks included, beside one that types cargo in a shell.

It thinks for five seconds after each edit. Our agent calls three floors and stops. The other runs `cargo check` after
each edit, and the checks by hand at the same four points.
"""

import os
import time
from collections import Counter
from contextlib import contextmanager

from benchmarks.ahead import wait_until_idle
from benchmarks.by_hand import ByHand
from benchmarks.copies import with_default_features
from benchmarks.floor import is_green, require_green
from support.agents import Agent

EDITS = 10
FLOORS_AFTER = (3, 6, 9)
THINKING_SECS = 5


def run(bench):
    ratios = []
    for project in bench.projects:
        ours = with_default_features(bench, project)
        by_hand = ByHand(bench, project, ours)
        bench.edit_function(ours)
        waits, cpu = _with_us(bench, ours, by_hand)
        in_shell = _in_shell(bench, by_hand)
        ratios.append(in_shell / waits.total())
        parts = ", ".join(f"{name} {seconds:.1f}" for name, seconds in waits.items())
        ours_in_all = f"{waits.total():.1f} s ({parts})"
        bench.note(f"{project.name}: task", ours_in_all, f"shell {in_shell:.1f} s", f"{ratios[-1]:.2f}x")
        without = _cpu_of_floors_alone(bench, ours)
        wasted = f"{cpu - without:.0f} s more"
        bench.note(f"{project.name}: CPU in that task", f"{cpu:.0f} s", f"four floors alone {without:.0f} s", wasted)
    bench.mean("task", ratios)


def _with_us(bench, ours, by_hand):
    """The seconds waited for each kind of thing, and the CPU seconds of the server, the hooks and their children."""
    waits = Counter()

    @contextmanager
    def waiting(kind):
        started = time.perf_counter()
        yield
        waits[kind] += time.perf_counter() - started

    with bench.ours(ours.root) as host:
        by_hand.keep_up_with(require_green(host))
    cpu = _cpu_of_children()
    with bench.ours(ours.root, "--ahead") as host:
        agent, are_green = Agent(ours.root, os.urandom(4).hex()), []
        for number in range(1, EDITS + 1):
            file = bench.edit_function(ours)
            with waiting("hooks"):
                agent.send("PostToolUse", tool_name="Write", tool_input={"file_path": str(file)})
            time.sleep(THINKING_SECS)
            if number in FLOORS_AFTER:
                with waiting("floors"):
                    agent.runs(lambda: are_green.append(is_green(host)))
        with waiting("stop"):
            stop = agent.stops()
        if not all(are_green) or stop.is_sent_back or "passed" not in stop.line:
            bench.disagree(f"{ours.root.name}: task")
        wait_until_idle(host)
    return waits, _cpu_of_children() - cpu


def _in_shell(bench, by_hand):
    """Nothing happens while this agent thinks, so that time is left out."""
    check = ["cargo", "check", *by_hand.selection.flags()]
    bench.edit_function(by_hand.copy)
    by_hand.shell(*check)
    by_hand.run()
    started = time.perf_counter()
    for number in range(1, EDITS + 1):
        bench.edit_function(by_hand.copy)
        by_hand.shell(*check)
        if number in (*FLOORS_AFTER, EDITS) and not by_hand.run():
            bench.disagree(f"{by_hand.root.name}: task by hand")
    return time.perf_counter() - started


def _cpu_of_floors_alone(bench, ours):
    """What the task's verdicts cost if nothing is compiled that nobody asks for."""
    cpu = _cpu_of_children()
    with bench.ours(ours.root) as host:
        for _ in (*FLOORS_AFTER, EDITS):
            bench.edit_function(ours)
            require_green(host)
    return _cpu_of_children() - cpu


def _cpu_of_children():
    """Of those that have ended."""
    times = os.times()
    return times.children_user + times.children_system
