"""Bringing a project's files up to date without changing what they mean, for `tidy` and the floor."""
