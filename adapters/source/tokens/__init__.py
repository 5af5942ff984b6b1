"""Rust as a procedural macro sees it: a lexer, and the fingerprint of an item's tokens."""
