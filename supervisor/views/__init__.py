"""Runs, drawn for a terminal. rich is slow to import, so only a command that draws imports these modules."""
