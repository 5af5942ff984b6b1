"""What the usual actions do, as the commands that would do the same. No I/O."""

import re
from collections.abc import Mapping

from rust_ai_native.adapters.workflows.model import UNKNOWN

_PREPARES = re.compile(
    r"actions/(checkout|cache.*|upload-artifact|setup-.*)|taiki-e/(checkout|install|cache-cargo-install)-action"
    r"|swatinem/rust-cache|dtolnay/install|baptiste0928/cargo-install|mozilla-actions/sccache-action"
    r"|cargo-bins/cargo-binstall|rui314/setup-mold|step-security/harden-runner|re-actors/alls-green"
    r"|github/codeql-action/upload-sarif"
)
_TOOLCHAIN = re.compile(r"(stable|beta|nightly|\d+\.\d+)[\w.-]*")
_SEMVER_OPTIONS = (
    "package",
    "exclude",
    "features",
    "manifest-path",
    "release-type",
    "baseline-version",
    "baseline-rev",
)


def script_for(uses: str, inputs: Mapping[str, str], env: Mapping[str, str]) -> str | None:
    """`None` for an action that is not known. The script is read like any `run`, and never given to a shell."""
    name, _, revision = uses.lower().partition("@")
    given = inputs.get
    toolchain = f"+{given('toolchain')}" if given("toolchain") else ""
    match name:
        case "dtolnay/rust-toolchain":
            named = "nightly" if revision in ("clippy", "miri") else revision if _TOOLCHAIN.match(revision) else UNKNOWN
            return f"rustup default '{given('toolchain') or named}'"
        case "actions-rs/toolchain":
            command = "override set" if given("override") == "true" else "default" if given("default") == "true" else ""
            return f"rustup {command} '{given('toolchain')}'" if command and toolchain else ""
        case "hecrj/setup-rust-action":
            return f"rustup default '{given('rust-version', 'stable')}'"
        case "actions-rust-lang/setup-rust-toolchain":
            flags = env.get("RUSTFLAGS", given("rustflags", "-D warnings"))
            chosen = f"rustup override set '{given('toolchain', '').split(',')[-1].strip()}'" if toolchain else ""
            return f"echo 'RUSTFLAGS={flags}' >> $GITHUB_ENV\n{chosen}"
        case "actions-rs/cargo" | "clechasseur/rs-cargo" if given("use-cross") != "true" and not given("tool"):
            return _line("cargo", toolchain, given("command"), given("args"))
        case "actions-rs/clippy-check" | "clechasseur/rs-clippy-check":
            return _line("cargo", toolchain, "clippy", given("args"))
        case "actions-rust-lang/rustfmt":
            return _line("cargo fmt --all --check", _option(inputs, "manifest-path"))
        case "embarkstudios/cargo-deny-action":
            options = (_option(inputs, "manifest-path"), given("arguments", "--all-features"))
            return _line("cargo deny", *options, given("command", "check"), given("command-arguments"))
        case "crate-ci/typos" if given("write_changes") != "true":
            isolated = "--isolated" if given("isolated") == "true" else ""
            return _line("typos", given("files"), _option(inputs, "config"), isolated)
        case "obi1kenobi/cargo-semver-checks-action":
            group = f"--{given('feature-group')}" if given("feature-group") else ""
            return _line("cargo semver-checks", group, *(_option(inputs, key) for key in _SEMVER_OPTIONS))
        case "bnjbvr/cargo-machete":
            return _line("cargo machete", given("args"))
        case "actions/checkout" if given("path") or given("repository"):
            return None
    return "" if _PREPARES.fullmatch(name) else None


def _line(*parts: str | None) -> str:
    return " ".join(filter(None, parts)).replace("\n", " ")


def _option(inputs: Mapping[str, str], key: str) -> str:
    """An input may be a list with commas."""
    return " ".join(f"--{key}='{each.strip()}'" for each in inputs.get(key, "").split(",") if each.strip())
