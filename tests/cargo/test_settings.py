"""`rust-ai-native.toml`: what it means, and how a mistake in it is refused."""

from pathlib import Path

import pytest

from rust_ai_native.adapters.cargo.metadata import Dependency, Package, Target, Workspace
from rust_ai_native.adapters.cargo.selection import Selection, check_names
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.supervisor.errors import Refusal

pytestmark = pytest.mark.quick


def package(name: str, *targets: str, features: tuple[str, ...] = ()) -> Package:
    built = [Target(each.partition(":")[2], [each.partition(":")[0]], "", "2021") for each in targets]
    needs = [Dependency("serde")]
    return Package(name, name, "1.0.0", f"/{name}/Cargo.toml", built, needs, {each: [] for each in features})


CORE = package("core", "lib:core", "bench:parse", features=("std", "fast"))
TOOL = package("tool", "bin:tool", features=("colour",))
WORKSPACE = Workspace([CORE, TOOL], ["core", "tool"], "/", "/target")


def select(root: Path, text: str) -> Selection:
    (root / "rust-ai-native.toml").write_text(text)
    check_names(root, WORKSPACE)
    return Selection(WORKSPACE, load_settings(root).build, [CORE, TOOL])


TWO = '[[configuration]]\nname = "a"\n[[command]]\nname = "c"\nrun = ["x"]\n[[configuration]]\n'


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("# bild\n[bild]\n", 2, "unknown key `bild`; the keys there are build, test, configuration, command"),
        ("[build]\nlocked = true\nfeature = []\n", 3, "unknown key `feature`; the keys there are features,"),
        ('[build]\ntargets = [\n"lib",\n"test",\n"tests"]\n', 4, "unknown target kind `test`; the kinds are lib,"),
        ('[build]\ntargets = ["bench:x"]\n', 2, "unknown target `bench:x`; the targets are lib,"),
        ('[build]\nfeatures = ["a b"]\n', 2, "expected one word"),
        ('[build]\nfeatures = ["core/colour"]\n', 2, "the features are: fast, std"),
        ('[build]\nfeatures = ["cor/std"]\n', 2, "unknown package `cor`; the packages are core, tool"),
        ('\ufeff[build]\r\n\r\nexclude = ["x"]\r\n', 3, "unknown package `x`; the packages are core, tool"),
        ('[test]\nrunner = "make"\n', 2, "the values are cargo, nextest"),
        (TWO + 'name = "b"\nrun = "doc"\n', 8, "the values are check, build, clippy, test"),
        (TWO + 'name = "b"\npackages = ["core"]\nfeatures = ["colour"]\n', 9, "the features are: fast, std"),
        (TWO + 'name = "a"\n', 7, "already has a step named `a`"),
        (TWO + 'run = "test"\n', 6, "missing required field `name`"),
        ('[[command]]\nname = "fmt"\nrun = ["x"]\n', 2, "already has a step named `fmt`"),
        ('[[command]]\nname = "c"\nrun = "make check"\n', 3, "there is no shell"),
        ('[[command]]\nname = "c"\nrun = ["x"]\nenv = { "A=" = "1" }\n', 4, "a variable's name"),
        ('[[command]]\nname = "c"\nrun = ["x"]\nenv = { A = 1 }\n', 4, "Expected `str`"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_the_valid_names(
    tmp_path: Path, text: str, line: int, words: str
) -> None:
    with pytest.raises(Refusal) as refusal:
        select(tmp_path, text)
    assert str(refusal.value).startswith(f"rust-ai-native.toml:{line}: ")
    assert words in str(refusal.value)


def test_targets_become_only_the_flags_that_cargo_accepts(tmp_path: Path) -> None:
    everything = select(tmp_path, '[build]\nfeatures = ["serde/rc"]\n')
    assert (everything.target_flags(), everything.test_target_flags()) == (["--all-targets"], [])
    some = select(tmp_path, '[build]\ntargets = ["lib", "tests", "bench:parse"]\n')
    assert (some.target_flags(), some.test_target_flags()) == (["--lib", "--tests", "--bench=parse"], ["--tests"])
    assert some.only([TOOL]).target_flags() == ["--tests"]


def test_a_configuration_has_its_own_features_and_inherits_the_rest(tmp_path: Path) -> None:
    text = '[build]\nfeatures = ["fast"]\nlocked = true\n[[configuration]]\nname = "bare"\nno_default_features = true\n'
    selection = select(tmp_path, text + 'packages = ["core"]\n')
    (configuration,) = load_settings(tmp_path).configurations
    bare = selection.under(configuration)
    assert bare.flags() == ["--package=core@1.0.0", "--no-default-features", "--locked"]
    assert bare.target_flags() == ["--lib", "--bins"]
    assert selection.only([TOOL]).under(configuration).packages == []
