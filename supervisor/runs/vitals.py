"""What a step's process trees are doing: their tests, CPU and memory."""

import time
from contextlib import suppress

from msgspec import Struct

from rust_ai_native.supervisor.tools.journal import Step


class Reading(Struct, frozen=True):
    tests: list[str] = []
    processes: int = 0
    cpu_percent: int = 0
    memory_bytes: int = 0


class Meter:
    """CPU use is the growth since this meter last read the same step."""

    def __init__(self) -> None:
        self._last: dict[Step, tuple[float, float]] = {}

    def read(self, step: Step) -> Reading:
        import psutil

        processes: list[psutil.Process] = []
        # psutil can raise anything about another process, such as `SystemError` on macOS.
        for keeper in list(step.pids):
            with suppress(Exception):
                processes += psutil.Process(keeper).children(recursive=True)
        cpu, memory = 0.0, 0
        for process in processes:
            with suppress(Exception), process.oneshot():
                cpu += sum(process.cpu_times()[:4])  # Its own, and that of the children it has reaped.
                memory += process.memory_info().rss
        now = time.time()
        earlier_time, earlier_cpu = self._last.get(step, (step.started or now, 0.0))
        cpu_percent = round(100 * max(cpu - earlier_cpu, 0) / max(now - earlier_time, 0.01))
        self._last[step] = now, cpu
        tests = step.name_tests(processes) if step.name_tests else []
        return Reading(tests, len(processes), cpu_percent, memory)
