"""The floor: every gate in one run."""
