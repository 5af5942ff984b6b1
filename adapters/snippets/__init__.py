"""Explaining, checking and running Rust that belongs to no project, with no authority over the caller's machine."""
