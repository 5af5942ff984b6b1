"""The type oracle: answers about Rust that is saved, or only drafted.

`validate` gives a verdict, from `rustc` in the shadow, its `probes` and the gate's `enrichment`; `bench` measures it.
`hover`, `completion` and `scope` ask the `analyzer` about a `subject`; `launch` and `watched` say how to start it and
what it depends on. `tools` and `relay` are the two ways in.
"""
