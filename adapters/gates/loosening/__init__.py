"""Whether a gate was made weaker since a revision."""
