"""The jobs that a workflow runs on a push or a pull request. No I/O."""

import re
from typing import Any

from rust_ai_native.adapters.workflows.documents import Table, parse, table
from rust_ai_native.adapters.workflows.expressions import Partial, Values, expand, holds
from rust_ai_native.adapters.workflows.matrix import combinations
from rust_ai_native.adapters.workflows.model import UNKNOWN, Context, Gap, Job, Unreadable
from rust_ai_native.adapters.workflows.walking import Walk

_EVENTS = ("pull_request", "push", "pull_request_target", "merge_group")
_MOST_CHARACTERS = 2_000_000
"""In all the runs of a workflow's jobs."""
_ONLY_SAYS_WHEN = re.compile(r"needs\.[\w.*-]+|github\.(event_name|repository\w*|actor|event\.pull_request\.draft)")
"""A job's condition on these spares it some runs, as on a fork or a draft. It is still what a change must pass."""
_OTHER_CONTEXT = re.compile(r"\b(github|vars|inputs|secrets)\b")


def read_jobs(content: bytes, context: Context) -> list[Job]:
    """Raises `Unreadable`."""
    workflow = parse(content)
    events = _events(workflow)
    if not events:
        return []
    filled_in = re.findall(r"(?:\benv\.|\$\{?)(\w+)", content.decode())
    constants = {name for name in filled_in if not name.startswith(("RUST", "CARGO_"))}
    jobs, size = [], 0
    for name in table(workflow, "jobs"):
        given = table(workflow["jobs"], name)
        if not re.fullmatch(r"[\w-]{1,100}", name):
            raise Unreadable(given.line, "a job's id may have only letters, digits, `-` and `_`")
        runs = combinations(given)
        size += len(runs or ()) * len(str((workflow.get("env"), given.get("env"), _steps(given))))
        if size > _MOST_CHARACTERS:
            raise Unreadable(given.line, "it is larger than 2 MB with its matrices spelled out")
        job = Job(name)
        if "uses" in given:
            job.gaps.append(Gap("script", str(given["uses"])))
        elif runs is None:
            job.gaps.append(Gap("expression", "its matrix"))
        else:
            _read_runs(job, workflow, given, runs, events, context, constants)
        job.checks = list({repr(each): each for each in job.checks}.values())
        job.gaps = list(dict.fromkeys(job.gaps))
        jobs.append(job)
    return jobs


def _events(workflow: Table) -> list[str]:
    """A push of tags alone is a release, and no check of a change."""
    given = workflow.get("on")
    events = given if isinstance(given, list | dict) else [given]
    filters = " ".join(table(given, "push")) if isinstance(given, Table) else ""
    is_release = "tags" in filters and "branches" not in filters
    return [event for event in _EVENTS if event in events and not (event == "push" and is_release)]


def _steps(job: Table) -> list[Table]:
    steps = job.get("steps") or []
    if not isinstance(steps, list) or not all(isinstance(each, Table) for each in steps):
        raise Unreadable(job.line, "`steps` is not a list of mappings")
    return steps


def _read_runs(
    job: Job,
    workflow: Table,
    given: Table,
    runs: list[dict[str, Any]],
    events: list[str],
    context: Context,
    constants: set[str],
) -> None:
    defaults = {**table(table(workflow, "defaults"), "run"), **table(table(given, "defaults"), "run")}
    planned = [(_system(given, {"matrix": run}), run) for run in runs]
    # Most CI checks everything on Linux alone, and those checks are worth running on any system.
    wanted = context.system if any(system == context.system for system, _ in planned) else "Linux"
    is_required = False
    for (system, run), event in ((each, event) for each in planned for event in events):
        values = {"matrix": run, "runner": Partial(os=system), "github": Partial(event_name=event, workspace="/top")}
        runs_job = _runs(given, values)
        if runs_job is False or holds(given.get("continue-on-error", False), values):
            continue
        is_required = True
        gaps = [Gap("expression", "its `if`")] if runs_job is None else []
        gaps += [Gap("expression", "its `runs-on`")] if system == UNKNOWN else []
        gaps += [Gap("setup", "it needs services")] if given.get("services") else []
        job.gaps += gaps
        job.gaps += [Gap("system", system)] if system not in (context.system, UNKNOWN) else []
        job.gaps += [Gap("system", "a container")] if expand(given.get("container"), values) else []
        # A run for another system adds no gap but that.
        walk = Walk(job if system == wanted else Job(job.name, job.checks), context, values, constants)
        walk.can_run = system == wanted and not gaps
        walk.enter(workflow)
        walk.enter(given)
        for step in _steps(given):
            walk.step(step, defaults)
    if not job.checks and not job.gaps:
        job.gaps.append(Gap("nothing" if is_required else "optional"))


def _runs(job: Table, values: Values) -> bool | None:
    runs = holds(job["if"], values) if "if" in job else True
    if runs is None and not _OTHER_CONTEXT.search(_ONLY_SAYS_WHEN.sub("", str(job["if"]))):
        return True
    return runs


def _system(job: Table, values: Values) -> str:
    given = job.get("runs-on")
    given = given.get("labels") if isinstance(given, dict) else given
    labels = " ".join(expand(each, values) for each in (given if isinstance(given, list) else [given])).lower()
    if "windows" in labels or "macos" in labels:
        return "Windows" if "windows" in labels else "macOS"
    if re.search(r"\b(arm|arm64|aarch64)\b", labels):
        return "Linux on Arm"
    return UNKNOWN if UNKNOWN in labels and "ubuntu" not in labels else "Linux"
