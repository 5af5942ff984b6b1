"""Whether to use what only Linux has. All such code asks here, and has a portable way beside it, which macOS takes.

The variable makes Linux take the portable ways too, so that the tests run them.
"""

import os
import sys

PORTABLE_VARIABLE = "RUST_AI_NATIVE_PORTABLE"
USES_LINUX = sys.platform == "linux" and not os.environ.get(PORTABLE_VARIABLE)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if USES_LINUX else os.cpu_count() or 1
