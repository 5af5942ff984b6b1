"""Typed tools, their two faces (MCP and the command line), runs and child processes. Knows nothing of Rust."""

import sys

NAME = "rust-ai-native"
VERSION = "1.0.0"

# This stands here since every executable imports it before any module that only Unix has.
if sys.platform == "win32":
    sys.exit(f"{NAME} does not run on Windows; install and run it inside WSL")
