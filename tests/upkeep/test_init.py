"""`init` without `adopt`: what it writes, from which layout, and what it never touches."""

import json

import pytest
import tomli

from support.programs import cli
from support.projects import manifest, tree, write

pytestmark = pytest.mark.quick

REGISTRIES = [f"discipline/registry/{name}.json" for name in ("tests-baseline", "debt", "intent")]


def policy(root, name):
    return tomli.loads((root / f"{name}.toml").read_text())


def member(folder, name=None):
    return {f"{folder}/Cargo.toml": manifest(name or folder.rpartition("/")[2]), f"{folder}/src/lib.rs": "\n"}


def workspace(*members, extra=""):
    return {"Cargo.toml": f"[workspace]\nmembers = {json.dumps(members)}\n{extra}"}


def test_a_plain_crate_gets_every_starting_file(project, serve):
    root = project(folder="checkout")
    server = serve(root)
    reply = server.call("init")
    assert reply.status == "green"
    assert [file["action"] for file in reply.data["files"]] == ["wrote"] * 7
    assert policy(root, "conform") == {
        "max_file_lines": 600,
        "rust": {
            "roots": ["."],
            "exclude_substrings": ["/generated/"],
            **{key: [] for key in ("gated", "gated_pub_doctest", "audit_crates", "env_roots")},
            "exempt": [{"unit": "app", "reason": "not yet adopted"}],
        },
    }
    assert policy(root, "specmap") == {
        "namespace": "checkout",
        "scan_roots": ["."],
        "spec_roots": ["spec"],
        **{key: [] for key in ("root_spec_docs", "exempt", "dispositioned")},
    }
    assert (root / "conform-baseline.json").read_text() == '{"schema":1,"findings":[]}\n'
    assert {(root / name).read_text() for name in REGISTRIES} == {'{ "schema": 1, "entries": [] }\n'}
    assert [server.call(tool).status for tool in ("conform_check", "specmap_check")] == ["green", "green"]

    before = tree(root)
    assert {file["action"] for file in server.call("init", force=True).data["files"]} == {"kept"}
    assert tree(root) == before


LAYOUTS = {
    "crates": (workspace("crates/*") | member("crates/b") | member("crates/a"), ["crates/*"], ["a", "b"]),
    "members elsewhere": (
        workspace("libs/*", "cli") | member("libs/a") | member("cli"),
        ["cli", "libs/*"],
        ["a", "cli"],
    ),
    "a root package beside crates": (
        {"Cargo.toml": manifest("top", '[workspace]\nmembers = ["crates/a"]'), "src/lib.rs": "\n"} | member("crates/a"),
        [".", "crates/*"],
        ["a", "top"],
    ),
    "an excluded sibling": (
        workspace("crates/a", extra='exclude = ["crates/old"]') | member("crates/a") | member("crates/old"),
        ["crates/a"],
        ["a"],
    ),
    "a member by path dependency": (
        {"Cargo.toml": manifest("top", '[dependencies]\nd = { path = "d" }\n[workspace]'), "src/lib.rs": "\n"}
        | member("d"),
        [".", "d"],
        ["d", "top"],
    ),
    "two folders of one name": (
        workspace("x/core", "y/core") | member("x/core", "x") | member("y/core", "y"),
        ["x/*", "y/*"],
        ["core"],
    ),
    "quotes and accents": (workspace('é "a"') | member('é "a"', "a"), ['é "a"'], ['é "a"']),
}


@pytest.mark.parametrize(("files", "roots", "units"), LAYOUTS.values(), ids=LAYOUTS)
def test_roots_follow_the_workspace(project, files, roots, units):
    root = project(files)
    assert cli(root, "init").returncode == 0
    rust = policy(root, "conform")["rust"]
    assert (rust["roots"], [each["unit"] for each in rust["exempt"]]) == (roots, units)
    assert policy(root, "specmap")["scan_roots"] == roots
    assert cli(root, "conform", "check").returncode == 0


def test_a_member_that_no_gate_can_see_is_named(project):
    odd = {"odd/Cargo.toml": manifest("odd", '[lib]\npath = "odd.rs"'), "odd/odd.rs": "\n"}
    root = project(workspace("a", "odd") | member("a") | odd)
    assert "no rule sees the source of the member `odd`" in cli(root, "init").stderr
    assert policy(root, "specmap")["scan_roots"] == ["a"]


def test_installed_packages_with_specs_are_listed(project):
    package = '[package]\ngroup = "org.x"\nname = "{}"\n'.format
    root = project(
        {
            "vibedeps/b/1.0/vibe.toml": package("b"),
            "vibedeps/b/1.0/spec/B.md": "",
            "vibedeps/a/2.0/vibe.toml": package("a"),
            "vibedeps/a/2.0/spec/A.md": "",
            "vibedeps/no-spec/1.0/vibe.toml": package("c"),
            "vibedeps/no-group/1.0/vibe.toml": '[package]\nname = "d"\n',
            "vibedeps/no-group/1.0/spec/D.md": "",
        }
    )
    cli(root, "init")
    assert policy(root, "specmap")["external_specs"] == [
        {"namespace": "org.x/a", "root": "vibedeps/a/2.0/spec"},
        {"namespace": "org.x/b", "root": "vibedeps/b/1.0/spec"},
    ]


def test_force_backs_up_policies_and_empties_nothing(project):
    stored = dict.fromkeys(REGISTRIES, '{"entries": [{"id": "kept"}]}')
    stored["conform-baseline.json"] = '{"schema": 1, "findings": ["file-length|src/a.rs"]}'
    root = project(stored | {"conform.toml": "first = [", "specmap.toml": 'namespace = "mine"\n'})
    cli(root, "init")
    assert (root / "conform.toml").read_text() == "first = ["
    assert "conform.toml.bak" in cli(root, "init", "--force").stderr
    write(root, {"conform.toml": "# second"})
    cli(root, "init", "--force")
    assert {name: (root / name).read_text() for name in stored} == stored
    assert (root / "conform.toml.bak").read_text() == "first = ["
    assert (root / "conform.toml.bak.1").read_text() == "# second"
    assert (root / "specmap.toml.bak").read_text() == 'namespace = "mine"\n'
    assert policy(root, "specmap")["namespace"] == "mine"
    assert "keeps its namespace `mine`" in cli(root, "init", "--namespace", "other").stderr
    cli(root, "init", "--force", "--namespace", "org.x/other")
    assert policy(root, "specmap")["namespace"] == "org.x/other"


def test_a_folder_name_that_fits_no_uri_is_fixed(project):
    root = project(folder='w 4#é"')
    cli(root, "init")
    assert policy(root, "specmap")["namespace"] == "w-4-é-"


def test_bad_input_writes_nothing(project, serve, tmp_path):
    root = project()
    server, before = serve(root), tree(root)
    for namespace in ('a"\nscan_roots = []', "", "a b", "a#b", "a\\b"):
        assert server.call("init", namespace=namespace).data["issues"][0]["rule"] == "namespace"
    assert server.call("init", force="yes").status == "refused"

    (tmp_path / "outside").mkdir()
    (root / "discipline").symlink_to(tmp_path / "outside")
    assert "outside the root" in server.call("init").text
    (root / "discipline").unlink()
    (root / "discipline").write_text("")
    assert "is in the way" in server.call("init").text
    (root / "discipline").unlink()
    assert (tree(root), tree(tmp_path / "outside")) == (before, {})

    write(root, {"Cargo.toml": "[package"})
    assert "Cargo.toml is not valid TOML" in server.call("init").text
    assert tree(root).keys() == before.keys()


def test_an_index_that_cannot_be_written_is_named(project):
    root = project({"specmap.toml": 'namespace = "app"\nscan_roots = ["typo"]\n'})
    assert "specmap.json was not written" in cli(root, "init").stderr


@pytest.mark.parametrize(
    "files",
    [
        {"Cargo.toml": manifest(extra='[dependencies]\nspecmark = { path = "vendor/marks" }'), "src/lib.rs": "\n"},
        workspace("a", extra='[workspace.dependencies]\nspecmark = "1"') | member("a"),
        workspace("tags") | member("tags", "specmark"),
    ],
)
def test_a_project_keeps_its_own_specmark(project, files):
    root = project(files)
    assert "keeps its own `specmark`" in cli(root, "init", "--specmark").stderr
    assert not (root / "discipline/specmark").exists()


def test_our_specmark_is_neither_replaced_nor_gated(project):
    root = project(workspace("crates/a") | member("crates/a"))
    line = 'specmark = { path = "../../discipline/specmark" }'
    assert line in cli(root, "init", "--specmark").stderr.splitlines()
    write(
        root, {"crates/a/Cargo.toml": manifest("a", f"[dependencies]\n{line}"), "discipline/specmark/src/uri.rs": "x"}
    )
    assert line in cli(root, "init", "--specmark", "--force").stderr
    assert (root / "discipline/specmark/src/uri.rs").read_text() == "x"
    assert policy(root, "conform")["rust"]["roots"] == ["crates/*"]


def test_force_fixes_a_bad_policy_and_keeps_its_namespace(project):
    root = project({"specmap.toml": 'namespace = "org.acme/app"\nscan_root = ["."]\n'})
    assert cli(root, "init", "--force").returncode == 0
    assert policy(root, "specmap")["namespace"] == "org.acme/app"


def test_a_fresh_project_gets_no_warning(project):
    root = project()
    cli(root, "init")
    checked = cli(root, "conform", "check")
    assert checked.returncode == 0 and "warning" not in checked.stderr


def test_a_specmark_for_one_platform_is_the_projects_own(project):
    needs = "[target.'cfg(unix)'.dependencies]\nspecmark = { path = \"../theirs\" }\n"
    root = project({"Cargo.toml": manifest(extra=needs), "src/lib.rs": "\n"})
    assert cli(root, "init", "--specmark").returncode == 0
    assert not (root / "discipline/specmark").exists()
