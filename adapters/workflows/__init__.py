"""What a project's CI checks, from its GitHub workflows.

`jobs.read_jobs` turns a workflow's text into checks, with no I/O. `steps` says which step of the floor each check
would be, `covering` whether the settings do as much, and `coverage` sums that up for each job.
Nothing here runs a check.
"""
