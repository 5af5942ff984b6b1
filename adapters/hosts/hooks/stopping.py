"""An agent cannot call its work done on a red floor, and is never trapped by one."""

from contextlib import AsyncExitStack, suppress
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.hosts.hooks.agents import Agent, AgentRecord
from rust_ai_native.adapters.hosts.hooks.events import HookAnswer, HookEvent
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.staleness import states
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call, Services

MOST_REFUSALS = 3
_REPORT_BYTES = 6000


class _Judgement(Struct, frozen=True):
    verdict: str = ""
    """Empty if the floor is green."""
    report: str = ""
    allowed: list[str] = []


def at_start(root: Path, event: HookEvent) -> HookAnswer:
    """Hosts also send this when a conversation is resumed or compacted, which is no new start."""
    agent = Agent(root, event.session_id)
    if agent.load() is None or not event.session_id:
        agent.remember("start")
        agent.remember("last edit")
        agent.save(AgentRecord(first_commit=_git(agent.call, "rev-parse", "--verify", "HEAD")))
    return HookAnswer()


def at_stop(root: Path, event: HookEvent) -> HookAnswer:
    agent = Agent(root, event.session_id)
    record = agent.load() or AgentRecord()
    if agent.changed_since("last stop") == []:
        return _let_go(agent, record, "it stopped again without an edit") if record.times_sent_back else HookAnswer()
    changed = agent.changed_since("start")
    if (agent.changed_since_head() if changed is None else changed) == []:
        return HookAnswer()
    judgement = _judge(agent.call, record.first_commit)
    agent.remember("last stop")
    record.still_red = judgement.verdict
    if not judgement.verdict:
        record.times_sent_back = 0
        agent.save(record)
        # An agent with a shell could forge an allowance, so none passes unseen.
        allowed = "; ".join(judgement.allowed)
        return HookAnswer(for_the_person=f"{NAME}: green, with these loosenings allowed: {allowed}" if allowed else "")
    if record.times_sent_back >= MOST_REFUSALS:
        return _let_go(agent, record, f"it was sent back {MOST_REFUSALS} times")
    record.times_sent_back += 1
    agent.save(record)
    advice = "Your work is not done: the floor is not green. Fix the code, and weaken no test or gate."
    return HookAnswer(problems=f"{advice} If you cannot, say why and stop again.\n{judgement.report}")


def _let_go(agent: Agent, record: AgentRecord, why: str) -> HookAnswer:
    record.times_sent_back = 0
    agent.save(record)
    return HookAnswer(for_the_person=f"{NAME} let the agent stop, since {why}. Still not green: {record.still_red}")


def _judge(call: Call, first_commit: str | None) -> _Judgement:
    from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
    from rust_ai_native.adapters.gates.floor.results import FloorReport
    from rust_ai_native.adapters.gates.floor.tools import floor
    from rust_ai_native.adapters.staleness.watching import WatchedInputs
    from rust_ai_native.supervisor.cli.supervised import run_supervised
    from rust_ai_native.supervisor.runs.report import render
    from rust_ai_native.supervisor.runs.rules import Rules

    head = _git(call, "rev-parse", "--verify", "HEAD")
    # After a rebase or a change of branch, the first commit is no longer where the agent's own work begins.
    is_behind = first_commit != head and first_commit and _git(call, "merge-base", first_commit, "HEAD") == first_commit
    base = first_commit if is_behind else None
    if states.changed_since(call, states.GREEN_FLOOR) == []:
        allowed = [] if head is None else _allowed_loosenings(call, base)
        if allowed is not None:
            return _Judgement(allowed=allowed)
    args = FloorArgs(no_loosening=head is not None, base=base, quiet=True)
    result, journal, log = run_supervised(floor, args, call.place, Rules(snapshot=WatchedInputs))
    if isinstance(result, FloorReport) and result.status == "green":
        return _Judgement(allowed=result.allowed or [])
    journal.brief = True
    report = render(result, call.root, journal, budget=_REPORT_BYTES, log=lambda needed: log)
    return _Judgement(result.verdict, report.text)


def _allowed_loosenings(call: Call, base: str | None) -> list[str] | None:
    """`None` if there are others too, or if that is not known."""
    from rust_ai_native.adapters.gates.loosening.check import check_loosening
    from rust_ai_native.supervisor.runs.lifetime import supervise

    async def check(services: Services) -> list[str] | None:
        async with AsyncExitStack() as held:
            call.journal.held = held
            outcome = await check_loosening(Call(call.place, services, call.journal), base, may_build=True)
        return outcome.allowed if outcome.status == "green" else None

    with suppress(Refusal):
        return supervise(check)
    return None


def _git(call: Call, *arguments: str) -> str | None:
    finished = call.run_blocking(toolchain.command(call.root, "git", *arguments, stdout="keep", quiet=True))
    return finished.stdout.decode().strip() if finished.ok else None
