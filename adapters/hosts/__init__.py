"""Agent hosts: `install`, and the hooks."""
