"""Short forms of scripts/chaos and scripts/soak."""

import random

import pytest
from faults.chaos import Chaos
from faults.soak import QUICK, Soak

from support.projects import write

ROUNDS = [
    *[(scene, "server") for scene in ("init", "freeze", "index", "ledger", "cell", "drafted", "gated")],
    *[("gated", victim) for victim in ("keeper", "cargo", "rustc", "test")],
    ("unformatted", "rustfmt"),
]


@pytest.mark.parametrize(("scene", "victim"), ROUNDS)
def test_a_kill_leaves_the_truth_whole_files_and_no_process(app, tmp_path, scene, victim):
    chaos, chance = Chaos(app, tmp_path), random.Random(1)
    try:
        assert any(chaos.round(scene, victim, chance) for _ in range(30)), "the victim always got away"
    finally:
        chaos.stop()


def test_many_calls_leave_the_server_as_it_was(app, serve, tmp_path):
    host = serve(app, "--tools", "core,dev", env={"RUST_AI_NATIVE_CACHE": str(tmp_path)})
    soak = Soak(host, tmp_path, QUICK, seed=1)
    warm = soak.lap(200)
    assert not soak.lap(300).growth_since(warm) and not warm.children and soak.outcomes["cancelled"]


@pytest.mark.quick
def test_more_scans_than_threads_do_not_deadlock_on_a_child(project, serve):
    """A scan asks rustfmt about a file that it cannot parse, while the others wait for it in their threads."""
    root = project()
    host = serve(root)
    assert host.call("init").status == "green"
    write(root, {f"src/broken{number}.rs": "fn f( {\n" for number in range(5)})
    calls = [host.begin("conform_check") for _ in range(100)]
    assert {host.finish(call).status for call in calls} == {"red"}
