"""Whose change it is: which files an agent's own tool calls changed, and what they would hold without its work."""
