"""Running cargo and nextest, and reading what they say."""
