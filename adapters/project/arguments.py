"""The arguments that tools share."""

from typing import Annotated

from rust_ai_native.supervisor.tools.fields import Arguments, Field, Place, Violation


def _speaks_rust(language: str, place: Place) -> Violation | None:
    if language == "rust":
        return None
    server = f"{language}-ai-native-mcp"
    message = f"this server speaks `rust`, not `{language}`; mount mcp:org.vibevm.ai-native/{server} for that"
    return Violation("language", message, {"expected": "rust", "found": language, "server": server})


class RustArguments(Arguments, frozen=True, kw_only=True):
    language: Annotated[
        str | None, Field("If given, must be `rust`.", rules=(_speaks_rust,), guard=True, only="mcp", max_bytes=100)
    ] = None


def _feature_name(name: str, place: Place) -> Violation | None:
    if name and all(letter.isalnum() or letter in "_-+./" for letter in name):
        return None
    return Violation("feature_name", f"`{name}` is not a feature; write `name` or `package/name`", {"name": name})


class FeatureArguments(RustArguments, frozen=True, kw_only=True):
    """For a tool that builds. Any of these takes the place of all the features in rust-ai-native.toml."""

    features: Annotated[list[str] | None, Field("Cargo features.", rules=(_feature_name,), maximum=256)] = None
    all_features: Annotated[bool, Field("As cargo's.")] = False
    no_default_features: Annotated[bool, Field("As cargo's.")] = False

    @property
    def chooses_features(self) -> bool:
        return self.features is not None or self.all_features or self.no_default_features
