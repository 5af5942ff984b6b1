"""The project that a call is about: its root, its files and the arguments that every tool shares."""
