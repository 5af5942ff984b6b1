"""The gates that build and test: floor, test_gate and fast_loop."""
