"""The `dev` tool set."""

from rust_ai_native.adapters.dev.checking import tools as checking
from rust_ai_native.adapters.dev.navigation import tools as navigation
from rust_ai_native.adapters.dev.testing import tools as testing
from rust_ai_native.adapters.dev.tidy import tools as tidy
from rust_ai_native.adapters.gates.untested import tools as untested

REGISTRY = checking.REGISTRY | testing.REGISTRY | untested.REGISTRY | tidy.REGISTRY | navigation.REGISTRY
