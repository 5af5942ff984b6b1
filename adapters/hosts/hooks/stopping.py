"""At a stop, an agent answers for its own work. It is sent back only for what it can fix, and is never trapped."""

import os
import time
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.authorship.contents import Content, is_stand_in
from rust_ai_native.adapters.authorship.looks import Changes
from rust_ai_native.adapters.authorship.work import Work
from rust_ai_native.adapters.hosts.hooks.agents import AgentRecord, LastStop, agent_record, run_in
from rust_ai_native.adapters.hosts.hooks.claims import latest_change
from rust_ai_native.adapters.hosts.hooks.events import HookAnswer, HookEvent
from rust_ai_native.adapters.hosts.hooks.pausing import is_paused
from rust_ai_native.adapters.hosts.hooks.places import Places
from rust_ai_native.adapters.hosts.hooks.verdicts import Verdict, for_the_agent, for_the_person
from rust_ai_native.supervisor import NAME

MOST_REFUSALS = 3


def at_stop(event: HookEvent, places: Places, deadline_secs: int | None) -> HookAnswer:
    if any(map(is_paused, places.here)):
        return HookAnswer(for_the_person=f"{NAME}: paused, so nothing was checked; `{NAME} resume` ends that")
    if event.waits_for_subagents or not places.repository.is_dir():
        return HookAnswer()
    return _Stop(event, places, deadline_secs).answer()


def what_to_do(last: LastStop, event: HookEvent, last_changed: int) -> Literal["check", "let go", "nothing"]:
    """A stop that only repeats one which was sent back is deliberate."""
    if last_changed > last.at:
        return "check"
    if not last.times_sent_back:
        return "nothing"
    return "let go" if event.stop_hook_active or event.cwd == last.folder else "check"


class _Found(Struct):
    """What the records say as the stop begins."""

    at: int
    last: LastStop
    last_changed: int
    roots: list[Path]
    loosenings_raised: set[str]


class _Stop:
    def __init__(self, event: HookEvent, places: Places, deadline_secs: int | None) -> None:
        self._event = event
        self._places = places
        self._deadline_secs = deadline_secs
        self._started = time.monotonic()
        self._subagent = event.stopping_subagent
        self._name = "" if self._subagent is None else f"subagent {self._subagent}"
        self._record = partial(agent_record, places.repository, event.session_id)

    def answer(self) -> HookAnswer:
        found = self._read_records()
        action = what_to_do(found.last, self._event, found.last_changed)
        if action == "let go":
            return self._let_go(found)
        return self._judge(found) if action == "check" else HookAnswer()

    def _let_go(self, found: _Found) -> HookAnswer:
        self._write_records(replace(found.last, times_sent_back=0), [])
        let_go = f"{NAME}: the agent stopped again without an edit, and was let go"
        return HookAnswer(for_the_person=f"{let_go}. This stands: {found.last.sent_back_for}")

    def _judge(self, found: _Found) -> HookAnswer:
        verdicts = [verdict for root in found.roots if (verdict := self._check(root))]
        faults = [verdict for verdict in verdicts if verdict.faults(found.loosenings_raised)]
        sends_back = bool(faults) and found.last.times_sent_back < MOST_REFUSALS
        reasons = "; ".join(fault for verdict in faults for fault in verdict.faults(found.loosenings_raised))
        times = found.last.times_sent_back + 1 if sends_back else 0
        passed_in = [os.fsencode(verdict.root) for verdict in verdicts if verdict.has_passed]
        self._write_records(LastStop(found.at, self._event.cwd, times, reasons, passed_in), verdicts)
        ending = "sent back" if sends_back else f"let go after it was sent back {MOST_REFUSALS} times" if faults else ""
        return HookAnswer(
            problems=for_the_agent(faults, found.loosenings_raised) if sends_back else "",
            for_the_person=for_the_person(verdicts, self._places.here, ending),
        )

    def _check(self, root: Path) -> Verdict | None:
        """`None` if nothing is left of the work there."""
        from rust_ai_native.adapters.gates.stop.engine import OwnWork
        from rust_ai_native.adapters.gates.stop.running import check_own_work
        from rust_ai_native.adapters.project.toolchain import Missing

        if not (files := self._own_files(root)):
            return None
        try:
            formatted, unformatted = self._format(root, files), []
        except Missing as missing:
            formatted, unformatted = [], [f"formatting, since {missing}"]
        files = self._own_files(root) if formatted else files
        known = {path: before for path, before in files.items() if not is_stand_in(before)}
        report, text = check_own_work(root, OwnWork(set(files), known), self._started, self._deadline_secs)
        report.not_checked[:0] = unformatted
        return Verdict(root, report, text, formatted)

    def _own_files(self, root: Path) -> dict[str, Content]:
        return Work(root, self._event.session_id).files(self._subagent)

    def _format(self, root: Path, files: dict[str, Content]) -> list[str]:
        """What that changes is part of the agent's work, and no reason to check it again."""
        from rust_ai_native.adapters.gates.stop.formatting import format_own_files

        with self._record():
            if not (formatted := run_in(root, partial(format_own_files, before=files))):
                return []
            changes, work, now = Changes(root), Work(root, self._event.session_id), time.time_ns()
            run_in(root, partial(changes.look, call_began=now))
            for file, old in formatted.items():
                for change in latest_change(root / file, changes.unclaimed):
                    changes.take([change])
                    work.add(replace(change, old=old), {})
            work.save()
            changes.save()
        return list(formatted)

    def _read_records(self) -> _Found:
        with self._record() as record:
            self._take_over_removed_worktrees(record)
            roots = [root for root in record.roots() if root.is_dir() and not is_paused(root)]
            times = [Work(root, self._event.session_id).last_changed(self._subagent) for root in roots]
            record.last_event = time.time_ns()
            last = record.stops.get(self._name, LastStop())
            return _Found(record.last_event, last, max(times, default=0), roots, set(record.loosenings_raised))

    def _take_over_removed_worktrees(self, record: AgentRecord) -> None:
        """Their work may have been merged into the checkout where the agent is now."""
        for removed in [root for root in record.roots() if not root.is_dir()]:
            record.projects.remove(os.fsencode(removed))
            for root in self._places.here:
                work = Work(root, self._event.session_id)
                work.take_over(Work(removed, self._event.session_id))
                work.save()
                record.add_project(root)

    def _write_records(self, stop: LastStop, verdicts: list[Verdict]) -> None:
        with self._record() as record:
            record.stops[self._name] = stop
            for verdict in verdicts:
                record.loosenings_raised |= verdict.unexplained_loosenings
            if self._subagent is None and not stop.times_sent_back:
                for root in stop.passed_in:
                    work = Work(Path(os.fsdecode(root)), self._event.session_id)
                    work.forget_until(stop.at)
                    work.save()
