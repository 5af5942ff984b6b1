"""Commands for the person who runs the server: runs, watch, install, doctor and cache."""
