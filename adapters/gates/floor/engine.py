"""The floor: plan its steps, run them, and report them in a fixed order."""

import os
from functools import partial

import trio

from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.gates.changed import select
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.commands import ENCLOSING_FLOOR
from rust_ai_native.adapters.gates.floor.history import last_red_steps, remember_red_steps
from rust_ai_native.adapters.gates.floor.plan import plan_floor
from rust_ai_native.adapters.gates.floor.report import keep_short, report_on
from rust_ai_native.adapters.gates.floor.results import FloorReport
from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep, run_steps
from rust_ai_native.adapters.gates.loosening.check import check_loosening
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile


async def floor(call: Call, args: FloorArgs) -> FloorReport:
    if os.environ.get(ENCLOSING_FLOOR) == str(call.root):
        raise Refusal(f"a [[command]] in {SETTINGS} runs the floor, which would never end; take that call out of it")
    call.journal.quiet = args.quiet
    settings = load_settings(call.root)
    selection, notes = await select(call, args)
    tests_built = trio.Event()
    plan = plan_floor(call, args, settings, selection, tests_built)
    last_red = last_red_steps(call.root)

    async with meanwhile(call, partial(check_loosening, call, args.base)) as loosening_checked:
        await run_steps(call, plan, tests_built, keep_going=args.keep_going, last_red=last_red)
        try:
            loosening = await loosening_checked()
        except Refusal as refusal:
            loosening = StepOutcome("refused", str(refusal))
    remember_red_steps(call.root, last_red, plan)

    # An unknown `base`, or no git, must not pass for "nothing was loosened" when the caller asked.
    is_gate = args.no_loosening or bool(args.base and loosening.status == "refused")
    if is_gate:
        outcome = StepOutcome(loosening.status, loosening.note)
        plan.append(PlannedStep("loosening", Activity.READS, lambda _: loosening_checked(), outcome=outcome))
    report = report_on(plan, selection)
    report.notes[:0] = notes
    report.loosened = loosening.failed
    if loosening.status == "refused" and not is_gate:
        report.not_checked.append(f"loosening: {loosening.note}")
    keep_short(call, report)
    return report
