"""Running the rules over a project."""

from msgspec import Struct

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import Hit
from rust_ai_native.adapters.conform.rules import RULES


class Finding(Struct, frozen=True, gc=False):
    rule: str
    file: str
    line: int
    message: str
    fingerprint: str
    hit: Hit

    @property
    def is_live(self) -> bool:
        return self.hit.reason is None


def findings_of(project: Project) -> list[Finding]:
    found = []
    for rule in RULES.values():
        project.call.checkpoint()
        for hit in rule.check(project):
            message = f"{hit.problem}; fix: {hit.fix}"
            fingerprint = f"{rule.name}|{hit.file}" if hit.key is None else f"{rule.name}|{hit.file}|{hit.key}"
            found.append(Finding(rule.name, hit.file, hit.line, message, fingerprint, hit))
    return sorted(found, key=lambda each: (each.rule, each.file, each.line, each.message, each.fingerprint))
