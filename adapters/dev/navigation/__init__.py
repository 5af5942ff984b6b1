"""Finding, listing and renaming items.

`outline` and `declared` read the source alone. The rest asks rust-analyzer through a `navigator`: `names` turns a name
into definitions, and `symbols` picks the one that a call is about. `references` and `renaming` add the `mentions` of
its name that the analyzer's own search misses.
"""
