"""The portable sweep ends what is ours, whatever psutil cannot tell and however slow the machine is."""

import itertools
import os
import signal
import subprocess

import psutil
import pytest

from rust_ai_native.supervisor.children import sweep
from rust_ai_native.supervisor.runs.vitals import Meter
from rust_ai_native.supervisor.tools.journal import Step

pytestmark = pytest.mark.quick


@pytest.fixture
def sleepers():
    """One that leads a session, one that carries a mark, and a bystander."""
    mark = os.urandom(8).hex()
    leader = subprocess.Popen(["sh", "-c", "sleep 600 & echo; wait $!"], start_new_session=True, stdout=subprocess.PIPE)
    leader.stdout.readline()
    marked = subprocess.Popen(["sleep", "600"], env=os.environ | {"MARK": mark})
    bystander = subprocess.Popen(["sleep", "600"])
    yield mark, leader, marked, bystander
    if leader.poll() is None:
        os.killpg(leader.pid, signal.SIGKILL)
    for process in (leader, marked, bystander):
        process.kill()
        process.communicate()


def fail(*arguments, **options):
    raise SystemError("returned a result with an exception set")


@pytest.mark.parametrize("method", ["__init__", "environ", "name", "status", "ppid", "kill", "create_time"])
def test_one_question_without_an_answer_hides_no_process(sleepers, monkeypatch, method):
    mark, leader, marked, bystander = sleepers
    monkeypatch.setattr(psutil.Process, method, fail)
    sweep.sweep("MARK", mark, keeper=leader.pid)
    assert leader.wait(60) == 128 + signal.SIGKILL, "the child in its session was killed"
    if method not in ("__init__", "environ"):
        assert marked.wait(60) == -signal.SIGKILL
    assert bystander.poll() is None


def test_a_search_that_outlasts_the_time_limit_still_kills(sleepers, monkeypatch):
    mark, _, marked, _ = sleepers
    with monkeypatch.context() as patch:
        patch.setattr(sweep.time, "monotonic", itertools.count(step=100).__next__)
        sweep.sweep("MARK", mark)
    assert marked.wait(60) == -signal.SIGKILL


@pytest.mark.parametrize("method", ["children", "cpu_times", "memory_info"])
def test_a_heartbeat_survives_a_question_without_an_answer(sleepers, monkeypatch, method):
    step = Step("test")
    step.pids.add(sleepers[1].pid)
    monkeypatch.setattr(psutil.Process, method, fail)
    assert Meter().read(step).memory_bytes == 0
