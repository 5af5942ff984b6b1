"""One execution of a tool: its turn, its progress, its report and its stored log."""
