"""Whether a verdict is still about the project as it is now."""
