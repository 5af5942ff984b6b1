"""The command line, derived from the tool declarations."""
