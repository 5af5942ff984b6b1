"""Rust read as tokens, the way a procedural macro sees it: the lexer, `cfg` predicates, and items' fingerprints."""
