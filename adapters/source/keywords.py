"""Rust's strict and reserved keywords, in every edition."""

UNRAWABLE = frozenset({"_", "crate", "self", "Self", "super"})
"""Not even `r#` makes these an identifier."""

_RAWABLE = """
    abstract as async await become box break const continue do dyn else enum extern false final fn for gen if impl in
    let loop macro match mod move mut override priv pub ref return static struct trait true try type typeof unsafe
    unsized use virtual where while yield
"""
KEYWORDS = UNRAWABLE | frozenset(_RAWABLE.split())
