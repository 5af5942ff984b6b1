"""The conform gate: structural rules over the facts of the source pass, held to a baseline."""
