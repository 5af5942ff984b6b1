"""insta's settings can make every snapshot test pass."""

import pytest

from rust_ai_native.adapters.gates.loosening.tool_settings import weakened_elsewhere
from support.programs import cli, commit_all
from support.projects import write

PASSING = "behavior:\n  force_pass: true\n"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("path", "before", "after", "found"),
    [
        (".config/insta.yaml", None, PASSING, '`force_pass` is now "true"'),
        (
            "insta.yaml",
            "behavior:\n  update: no\n",
            "behavior:\n  'update':\n    \"always\"\n",
            '`update` is now "always"',
        ),
        (".insta.yaml", None, "{behavior: {output: diff, force_update: true}}", '`force_update` is now "true"'),
        ("insta.yaml", "behavior:\n  require_full_match: true\n", None, "`require_full_match` was removed"),
        ("insta.yaml", None, "behavior:\n  unheard_of: 1\n", '`unheard_of` is now "1"'),
    ],
)
def test_a_loosened_setting(compared, path, before, after, found):
    assert compared({path: before} if before else {}, {path: after}).loosened == [f"{path}: {found}"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"insta.yaml": "# force_pass: true\nbehavior:\n  update: 'no' # Why.\ntest:\n  runner: nextest\n"}),
        ({"insta.yaml": PASSING}, {"insta.yaml": None}),
        ({".config/insta.yaml": ""}, {"insta.yaml": PASSING}),
    ],
)
def test_a_harmless_change(compared, before, after):
    assert compared(before, after).loosened == []


@pytest.mark.quick
def test_cargos_variables_for_insta_count_also_outside_the_repository():
    variables = {"INSTA_FORCE_PASS": "1", "INSTA_UPDATE": {"value": "no", "force": True}, "OTHER": "1"}
    assert weakened_elsewhere("/home/.cargo/config.toml", {"env": variables}) == ["`env.INSTA_FORCE_PASS` changed"]


def test_a_settings_file_that_git_ignores_counts(project):
    root = project({".gitignore": "target\nCargo.lock\n.config\n"})
    commit_all(root)
    finished = cli(write(root, {".config/insta.yaml": PASSING}), "floor", "--no-loosening")
    assert finished.returncode == 1 and "LOOSENED .config/insta.yaml: `force_pass`" in finished.stderr
