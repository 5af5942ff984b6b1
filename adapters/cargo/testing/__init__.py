"""Running tests under cargo or nextest, and reading their results."""
