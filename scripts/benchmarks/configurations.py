"""A green `floor` with the configurations that adoption recorded, beside the same checks by hand."""

from benchmarks.floor import run_configured


def run(bench):
    run_configured(bench)
