from support.validation import check, holders, no_analyzer, server  # noqa: F401
