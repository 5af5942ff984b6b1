"""Explaining, checking and running Rust that belongs to no project, with no access to the caller's files or network."""
