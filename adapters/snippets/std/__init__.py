"""The standard library's documentation, read from its source: `library` finds an item, and `pages` renders it."""
