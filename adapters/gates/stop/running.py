"""The check of an agent's work as a run: stored, repeated if a file changes meanwhile, and within its time limit."""

import math
import time
from contextlib import suppress
from pathlib import Path

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.gates.stop.engine import OwnWork, StopCheck, is_known_green
from rust_ai_native.adapters.gates.stop.limits import time_limit
from rust_ai_native.adapters.gates.stop.results import StopReport
from rust_ai_native.adapters.staleness.watching import WatchedInputs
from rust_ai_native.supervisor.cli.supervised import run_supervised
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.runs.report import render
from rust_ai_native.supervisor.runs.rules import Rules
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.declare import BUILDS, tool
from rust_ai_native.supervisor.tools.fields import Arguments, Place
from rust_ai_native.supervisor.tools.journal import Journal

_REPORT_BYTES = 6000


def check_own_work(root: Path, work: OwnWork, started: float, deadline_secs: int | None) -> tuple[StopReport, str]:
    """The report, and its text for the agent. The limit counts from `started`, on the monotonic clock."""
    with suppress(Refusal):  # The check itself names a fault in the settings.
        deadline_secs = deadline_secs or load_settings(root).stop.deadline_secs
    seconds = deadline_secs or Rules().deadline_secs
    place = Place(root, confined=False)
    has_passed = is_known_green(Call(place, Services(), Journal("stop")))

    @tool("stop", effects=BUILDS, scheduling="heavy")
    async def stop(call: Call, args: Arguments) -> StopReport:
        """Check what an agent's work can affect."""
        call.journal.quiet = True
        async with time_limit(call, seconds, lambda: trio.sleep(max(0, started + seconds - time.monotonic()))):
            report = await StopCheck(call, work, has_passed=has_passed, limits_tests=deadline_secs is None).run()
        return report

    rules = Rules(deadline_secs=math.inf, snapshot=WatchedInputs)
    result, journal, log = run_supervised(
        replace(stop, scheduling="quick") if has_passed else stop, Arguments(), place, rules
    )
    if not isinstance(result, StopReport):
        result = StopReport(status="refused", verdict=result.verdict, full=False, steps=[], no_verdict=[result.verdict])
    journal.brief = True
    return result, render(result, root, journal, budget=_REPORT_BYTES, log=lambda needed: log).text
