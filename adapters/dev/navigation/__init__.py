"""Finding, listing and renaming items.

`names` turns a name into definitions, and `symbols` picks the one that a call is about. `references` and `rename` ask
the analyzer about it, and add the `mentions` that its search misses. `atlas` spells its places. `outline` needs only
`syntax`.
"""
