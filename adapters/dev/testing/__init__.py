"""`cargo_test`."""
