"""The gates that run tests: `test_gate`, `fast_loop`, and the floor's test steps."""
