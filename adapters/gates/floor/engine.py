"""The floor: plan its steps, run them, and report them in a fixed order."""

import os

from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.cargo.turns import take_turn
from rust_ai_native.adapters.gates.changed import floor_checks, select
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.checks import Checks
from rust_ai_native.adapters.gates.floor.ci import under_ci
from rust_ai_native.adapters.gates.floor.commands import ENCLOSING_FLOOR
from rust_ai_native.adapters.gates.floor.history import last_red_steps, remember_red_steps
from rust_ai_native.adapters.gates.floor.order import last_red_first
from rust_ai_native.adapters.gates.floor.passed import spare_passed_steps
from rust_ai_native.adapters.gates.floor.plan import known_failures, plan_floor, require_a_step, standing_skip_reasons
from rust_ai_native.adapters.gates.floor.report import report_on
from rust_ai_native.adapters.gates.floor.results import FloorReport
from rust_ai_native.adapters.gates.floor.steps import run_steps
from rust_ai_native.adapters.gates.tidying.results import Tidied
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


async def floor(call: Call, args: FloorArgs) -> FloorReport:
    if os.environ.get(ENCLOSING_FLOOR) == str(call.root):
        raise Refusal(f"a [[command]] in {SETTINGS} runs the floor, which would never end; take that call out of it")
    call.journal.quiet = args.quiet
    call.path(SETTINGS)  # Refusals quote the file, so over MCP it may not be a link out of the root.
    settings, skip_reasons = load_settings(call.root), standing_skip_reasons(call)
    require_a_step(skip_reasons, settings, args)
    tidied = await _tidy(call) if args.tidy else None
    last_red = last_red_steps(call.root)
    tests = "test" not in skip_reasons
    checked = floor_checks(tests=tests, fast_loop=args.fast_loop, both_runners=args.both_runners)
    checked += ["ci"] if args.ci else []
    selection, notes = await select(call, args, checked, marks=True, was_red=bool(last_red))
    selection = await under_ci(call, selection) if args.ci else selection
    selection = await take_turn(call, selection, needs="all")
    checks = Checks(known_failures(call), keep_going=args.keep_going)
    plan = plan_floor(call, args, settings, selection, checks)
    spare_passed_steps(plan)
    order = plan if args.keep_going else last_red_first(plan, last_red)
    await run_steps(call, plan, checks.scans_done, keep_going=args.keep_going, order=order)
    remember_red_steps(call.root, last_red, plan)
    report = report_on(plan, selection, args)
    report.notes[:0] = notes
    if tidied:
        report.tidied = tidied.files
        report.notes += [f"tidy left {part}" for part in tidied.not_done]
    return report


async def _tidy(call: Call) -> Tidied:
    """What it cannot do gives no verdict here: the step that checks it does."""
    from rust_ai_native.adapters.gates.tidying.engine import tidy

    selection = await take_turn(call, await select_workspace(call))
    with call.step("tidy") as step:
        async with call.writing():
            tidied = await tidy(step, selection)
        step.state.status = tidied.status
    tidied.files = call.with_earlier_writes(tidied.files)
    return tidied
