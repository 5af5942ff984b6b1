"""The rules, in the order that SARIF lists them."""

from rust_ai_native.adapters.conform.rule import Rule
from rust_ai_native.adapters.conform.rules import (
    ambient_env,
    cell_has_oracle,
    cell_name_is_computed,
    cells_are_independent,
    cells_come_from_the_registry,
    declared_test_matrices,
    error_enum_cites_req,
    error_message_cites_req,
    file_length,
    invariant_comment_position,
    lint_suppression_needs_reason,
    no_unwrap_in_domain,
    pub_doctest,
    seam_has_doctest,
    unsafe_gate,
)

_MODULES = (
    cells_come_from_the_registry,
    cells_are_independent,
    unsafe_gate,
    seam_has_doctest,
    pub_doctest,
    error_enum_cites_req,
    cell_has_oracle,
    cell_name_is_computed,
    error_message_cites_req,
    file_length,
    invariant_comment_position,
    no_unwrap_in_domain,
    ambient_env,
    declared_test_matrices,
    lint_suppression_needs_reason,
)
RULES: dict[str, Rule] = {module.check.name: module.check for module in _MODULES}
