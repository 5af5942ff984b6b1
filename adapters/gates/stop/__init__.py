"""The floor's plan, run on one agent's work as it stops."""
