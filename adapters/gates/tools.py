"""The gates that build and test."""

from rust_ai_native.adapters.gates.floor.tools import floor
from rust_ai_native.adapters.gates.testing.tools import fast_loop, test_gate
from rust_ai_native.supervisor.tools.declare import Registry

REGISTRY = Registry([floor, test_gate, fast_loop])
