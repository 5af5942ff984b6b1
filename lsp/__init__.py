"""A Language Server Protocol client, and the rust-analyzer session built on it.

From the bottom: `framing` and `messages` do no I/O, `client` carries them, `analyzer` is one process, and `session` is
a root's processes over time. `documents` tells the process which files changed.
"""
