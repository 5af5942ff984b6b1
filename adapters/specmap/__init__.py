"""Traceability: spec units, the tags that point at them, the index of both, and the orphan ratchet."""
