"""The one way to start a process: captured output, a deadline, and an end to its whole tree."""

MARK = "RUST_AI_NATIVE_CHILD"
"""The variable that marks a child and all its descendants."""
