"""What goes on beside a run that takes time: its stored record, its heartbeats and its deadline."""

from collections.abc import Callable

import trio

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.runs import vitals
from rust_ai_native.supervisor.runs.store import Recorder
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Refused

_RECORD_SECS = 0.25
_FIRST_READING_SECS = 0.5
_READING_SECS = 1
HEARTBEAT_SECS = 10


async def keep_record(recorder: Recorder, cancel: Callable[[], None]) -> None:
    """Keep the stored record current, and obey a request to cancel from another process."""
    while True:
        await trio.sleep(_RECORD_SECS)
        if recorder.cancel_requested():
            cancel()
        recorder.update()


async def take_readings(call: Call, recorder: Recorder) -> None:
    meter = vitals.Meter()
    await trio.sleep(_FIRST_READING_SECS)
    while True:
        steps = [step for step in call.journal.active() if step.pids]
        recorder.note({step.name: await call.in_thread(meter.read, step) for step in steps})
        await trio.sleep(_READING_SECS)


async def log_heartbeats(call: Call) -> None:
    meter = vitals.Meter()
    while True:
        await trio.sleep(HEARTBEAT_SECS)
        for step in call.journal.active():
            reading = await call.in_thread(meter.read, step) if step.pids else vitals.Reading()
            logs.event(
                "step.heartbeat",
                step=step.name,
                seconds=step.seconds,
                done=step.done,
                total=step.total,
                failed=len(step.failures),
                waiting_for=step.waiting_for,
                tests=reading.tests,
                processes=reading.processes,
                cpu_percent=reading.cpu_percent,
                memory_bytes=reading.memory_bytes,
            )


async def wait_for_deadline(call: Call, seconds: float) -> Refused:
    """The result of a run that is still going after `seconds`. It names the steps and tests that are running."""
    await trio.sleep(seconds)
    return Refused(
        verdict=f"no verdict: the deadline of {seconds:g} s interrupted {await what_is_running(call)}. "
        "Fix what hangs, or raise --deadline-secs"
    )


async def what_is_running(call: Call) -> str:
    """The run's active steps, each with its running tests."""
    steps = []
    for step in call.journal.active():
        tests = (await call.in_thread(vitals.Meter().read, step)).tests if step.pids else []
        steps.append(f"{step}, running {', '.join(tests)}" if tests else str(step))
    return "; ".join(steps)
