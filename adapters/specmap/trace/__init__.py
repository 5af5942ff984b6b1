"""`trace_explain`: the edges around one spec unit or symbol, as text, JSON or prose."""
