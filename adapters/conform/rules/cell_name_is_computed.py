"""Flags a cell whose name is not its variant in PascalCase followed by its seam.

`// @cell(seam = "DepSolver", variant = "sat")` must be on `SatDepSolver`.

Why: the name can then be worked out from the two words, and they from the name, without a search.

Fix: rename the type as the finding says.

Key: the name that the cell has now.
"""

import re
from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import DISCIPLINE, Hit, rule


@rule("cell-name-is-computed", DISCIPLINE + "cards/rule-closed-vocabulary-naming#ops")
def check(project: Project) -> Iterator[Hit]:
    for file, item in project.judged_cells():
        given = dict(re.findall(r'(\w+) = "((?:[^"\\]|\\.)*)"', item.cell or ""))
        seam, variant = given.get("seam"), given.get("variant")
        if seam is not None and variant is not None and item.name != (name := computed_name(variant, seam)):
            problem = f"cell `{item.name}` is variant `{variant}` of seam `{seam}`, which makes it `{name}`"
            evidence = f"Item({item.kind}:{file.symbol(item.name)})"
            yield Hit(file.path, item.line, item.name, problem, f"rename it to `{name}`", evidence)


def computed_name(variant: str, seam: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split("[_-]", variant)) + seam
