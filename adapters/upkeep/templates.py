"""The files that `init` writes."""

import tomlkit

from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.upkeep.survey import Survey

POLICIES = (paths.CONFORM_POLICY, paths.SPECMAP_CONFIG)
_EMPTY_REGISTRY = '{ "schema": 1, "entries": [] }\n'


def starting_files(namespace: str, found: Survey, units: list[str]) -> dict[str, str]:
    return {
        paths.CONFORM_POLICY: _conform_policy(found, units),
        paths.SPECMAP_CONFIG: _specmap_policy(namespace, found),
        paths.CONFORM_BASELINE: '{"schema":1,"findings":[]}\n',
        **dict.fromkeys((paths.TESTS_BASELINE, paths.DEBT, paths.INTENT), _EMPTY_REGISTRY),
    }


def _conform_policy(found: Survey, units: list[str]) -> str:
    exemptions = "".join(f'\n[[rust.exempt]]\nunit = {_toml(unit)}\nreason = "not yet adopted"\n' for unit in units)
    return f"""\
# The policy of `rust-ai-native conform check`.

max_file_lines = 600

[rust]
# Crate folders, of which `src/` and `tests/` are scanned. `dir/*` stands for each folder in `dir`.
roots = {_toml(found.roots)}
exclude_substrings = ["/generated/"]
# Each crate is either gated, and so under every rule, or has a [[rust.exempt]] entry with a reason.
gated = []
# Crates whose public types each need a doctest.
gated_pub_doctest = []
# Crates that may use `unsafe` and read the environment.
audit_crates = []
# Files that may read the environment.
env_roots = []
{exemptions}"""


def _specmap_policy(namespace: str, found: Survey) -> str:
    externals = "".join(
        f"\n[[external_specs]]\nnamespace = {_toml(spec.namespace)}\nroot = {_toml(spec.root)}\n"
        for spec in found.external_specs
    )
    return f"""\
# The policy of `rust-ai-native specmap`.

# A heading that ends in {{#ID}} in spec/DOC.md is the unit spec://NAMESPACE/DOC#ID.
namespace = {_toml(namespace)}
scan_roots = {_toml(found.roots)}
spec_roots = ["spec"]
root_spec_docs = []
# Crates whose public items need no tag.
exempt = []
# Public items that have no tag yet, each with the debt that records it.
dispositioned = []
{externals}"""


def _toml(value: str | list[str]) -> str:
    return tomlkit.item(value).as_string()
