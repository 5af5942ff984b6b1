"""Which changed lines no test ran.

`instrumenting` builds the members with LLVM's counters, beside their plain builds. `measuring` runs the tests and asks
LLVM's tools for each line's count. `judging` holds those against the lines that changed.
"""
