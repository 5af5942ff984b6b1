"""A parser for each kind of spec document: Markdown, XML and JSON Type Definition."""
