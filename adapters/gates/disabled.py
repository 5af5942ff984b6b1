"""The floor's steps that a project has turned off, in `rust-ai-native.toml` or in `conform.toml`."""

from rust_ai_native.adapters.cargo.settings import FLOOR_STEPS, load_settings
from rust_ai_native.adapters.project.paths import CONFORM_POLICY, SETTINGS
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


def disabled_steps(call: Call) -> dict[str, str]:
    """Each with the project's reason."""
    from rust_ai_native.adapters.conform.policy import policy_of

    entries = [(CONFORM_POLICY, each.step, each.reason) for each in policy_of(call).rust.floor_disable]
    entries += [(SETTINGS, step, reason) for step, reason in load_settings(call.root).disabled.items()]
    for file, step, reason in entries:
        if step not in FLOOR_STEPS:
            raise Refusal(f"{file} disables an unknown step `{step}`; the steps are {', '.join(FLOOR_STEPS)}")
        if not reason.strip():
            raise Refusal(f"{file} disables the step `{step}` with a blank reason; say why")
    return {step: reason for _, step, reason in entries}
