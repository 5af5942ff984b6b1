"""A private copy of the workspace with its own target folder, where cargo checks drafts that are not saved.

`session` is the way in. `scanning` and `tree` keep the copy current, and `outside` adds what it lacks. `compiling` runs
cargo there, and `seeding` fills its target folder from the user's. `drafting` lays drafts over the copy, and
`traces` removes what they leave.
"""
