"""`cargo_check`."""
