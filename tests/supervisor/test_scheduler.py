"""Order, joining, waits, passes and deadlines, on a clock that jumps."""

import math
from pathlib import Path

import pytest
import trio

from rust_ai_native.supervisor.runs import run as runs
from rust_ai_native.supervisor.runs.rules import Rules
from rust_ai_native.supervisor.runs.run import MOST_PASSES, Request
from rust_ai_native.supervisor.runs.scheduler import Scheduler
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.declare import BUILDS, READS, WRITES, tool
from rust_ai_native.supervisor.tools.fields import Arguments, Place
from rust_ai_native.supervisor.tools.results import Result

pytestmark = pytest.mark.quick


class World:
    """One file, whose version each tool reports, and the calls made about it."""

    def __init__(self, nursery):
        self.version = 0
        self.starts = []
        self._nursery = nursery
        self.scheduler = Scheduler(
            Services(nursery), Rules(deadline_secs=100, snapshot=lambda call: FakeSnapshot(self))
        )

    def tool(self, seconds, effects=BUILDS, scheduling="heavy", reading_from=None, building=None):
        async def work(call: Call, args: Arguments) -> Result:
            """Takes its time."""
            seen = self.version
            self.starts.append((seconds, round(trio.current_time())))
            if building:
                await trio.sleep(building)
                await call.before_tests()
            await trio.sleep(reading_from or seconds)
            with call.only_reading():
                await trio.sleep(seconds - (reading_from or seconds))
            return Result(status="green", verdict=f"version {seen}")

        return tool("work", effects=effects, scheduling=scheduling)(work)

    async def call(self, declared, wait=math.inf):
        """The verdict, or `None` for `running`; and when it came."""
        turn = self.scheduler.admit(Request(declared, Arguments(), Place(Path("/project"), confined=True)))
        run = await self.scheduler.attend(turn, trio.CancelScope(deadline=trio.current_time() + wait))
        return run and run.result.verdict, round(trio.current_time())

    def edit_at(self, *times):
        async def edit(time):
            await trio.sleep_until(time)
            self.version += 1

        for time in times:
            self._nursery.start_soon(edit, time)


class FakeSnapshot:
    def __init__(self, world):
        self._world, self._version = world, world.version

    def begin(self):
        self._version = self._world.version

    def edited_sources(self, status=None, is_last=None):
        return ["file"] if self._world.version != self._version else []

    finish = changed_since_finish = edited_sources

    def remarks(self):
        return []


@pytest.fixture
def world(nursery, monkeypatch):
    """The clock would jump while a thread works, so there are none, and no run is stored."""

    async def at_once(call, function, *arguments):
        await trio.lowlevel.checkpoint()
        return function(*arguments)

    monkeypatch.setattr(Call, "in_thread", at_once)
    monkeypatch.setattr(runs, "Recorder", lambda *arguments: None)
    return World(nursery)


async def test_a_call_that_gives_up_joins_the_same_run_and_collects_it_once(world, autojump_clock):
    slow = world.tool(60)
    assert await world.call(slow, wait=50) == (None, 50)
    assert await world.call(slow, wait=50) == ("version 0", 60)
    assert await world.call(slow) == ("version 0", 120) and len(world.starts) == 2


async def test_a_verdict_from_before_an_edit_is_not_collected(world, autojump_clock):
    slow = world.tool(10)
    await world.call(slow, wait=0)
    world.edit_at(20)
    await trio.sleep(30)
    assert await world.call(slow) == ("version 1", 40)


async def test_an_edit_during_the_build_ends_the_pass_before_its_tests(world, autojump_clock):
    world.edit_at(5)
    assert await world.call(world.tool(30, building=10)) == ("version 1", 50)


async def test_an_edit_during_the_tests_stops_nothing_and_a_call_that_joins_is_told(world, autojump_clock):
    slow = world.tool(30, building=10)
    world.edit_at(15)
    await world.call(slow, wait=20)
    await world.call(slow, wait=0)
    (run,) = world.scheduler._joinable
    assert f"since file changed (`rust-ai-native runs cancel {run.journal.id}`" in run.journal.progress()
    assert await world.call(slow) == ("version 1", 80)


async def test_files_that_never_rest_end_in_a_refusal_that_names_them(world, autojump_clock):
    world.edit_at(*range(5, 500, 5))
    verdict, _ = await world.call(world.tool(60))
    assert "lastly file" in verdict and len(world.starts) == MOST_PASSES


async def test_heavy_runs_queue_and_others_do_not(world, autojump_clock):
    await world.call(world.tool(60), wait=0)
    assert await world.call(world.tool(1, READS, "quick")) == ("version 0", 1)
    assert await world.call(world.tool(5)) == ("version 0", 65)


async def test_a_run_that_went_stale_goes_to_the_back_of_the_queue(world, autojump_clock):
    await world.call(world.tool(60), wait=0)
    world.edit_at(5)
    await trio.sleep(10)
    assert await world.call(world.tool(5)) == ("version 1", 65)


async def test_a_read_waits_for_an_earlier_writer_only_while_that_writes(world, autojump_clock):
    await world.call(world.tool(60, WRITES, reading_from=7), wait=0)
    read = world.tool(1, READS, "quick")
    assert await world.call(read, wait=3) == (None, 3)
    assert await world.call(read) == ("version 0", 8)


async def test_the_deadline_counts_from_the_runs_turn(world, autojump_clock):
    await world.call(world.tool(90), wait=0)
    await trio.sleep(1)
    verdict, at = await world.call(world.tool(500))
    assert "the deadline of 100 s interrupted work" in verdict and at == 190
