"""Which tree a call is about."""

import json
import os
import shutil

import pytest

from support.programs import cli, commit_all, git
from support.projects import manifest, tree, write
from support.suites import FAIL, PASS, lib


@pytest.mark.parametrize("below", ["", "rust"])
def test_each_worktree_gets_its_own_verdict(project, serve, tmp_path, below):
    root = project(lib(PASS), folder=f"main/{below}")
    commit_all(tmp_path / "main")
    git(root, "worktree", "add", "-q", tmp_path / "side")
    side = write(tmp_path / "side" / below, lib(FAIL))
    host = serve(root)
    calls = [host.begin("floor", root=str(side)), host.begin("floor")]
    replies = [host.finish(call) for call in calls]
    assert [(each.status, each.data["root"]) for each in replies] == [("red", str(side)), ("green", str(root))]
    assert f"root: {side}" in replies[0].text
    assert serve(side).call("ledger_render", root=str(root)).data["root"] == str(root)
    shutil.rmtree(tmp_path / "side")
    project(folder=f"side/{below}")
    assert host.call("floor", root=str(side)).data["issues"][0]["rule"] == "allowed_root"


@pytest.mark.quick
def test_any_other_folder_is_refused_unless_allowed(project, serve, tmp_path):
    root, other = project(), project(folder="others/one")
    (root / "link").symlink_to(other)
    host = serve(root)
    for given in (str(other), "../others/one", "link", "/", "missing"):
        assert host.call("init", root=given).data["issues"][0]["rule"] == "allowed_root"
    assert not (other / "conform.toml").exists()
    assert not serve(root, "--allow-root", tmp_path / "others").call("init", root=str(other)).is_error


@pytest.mark.quick
def test_started_outside_a_project_it_lists_tools_and_opens_nothing(project, serve, tmp_path):
    home = project({"spec/a.md": "# A {#a}\n"}, folder="home/app").parent
    write(home, {"spec/secret.md": "# Secret {#s}\n"})
    before = tree(home)
    host = serve(home, env={"RUST_AI_NATIVE_CACHE": str(tmp_path / "cache")})
    assert len(host.tools()) == 18
    for arguments in ({}, {"root": "app"}):
        reply = host.call("init", **arguments)
        assert reply.status == "refused" and "--allow-root" in reply.text
    assert "secret" not in str(host.request("resources/list")).lower()
    assert tree(home) == before and not (tmp_path / "cache").exists()


def test_cargo_is_found_when_the_host_has_stripped_path(project, serve, tmp_path):
    (tmp_path / "cargo").mkdir()
    (tmp_path / "cargo/bin").symlink_to(os.path.dirname(shutil.which("cargo")))
    host = serve(project(lib(PASS)), env={"PATH": "/nowhere", "CARGO_HOME": str(tmp_path / "cargo")})
    assert not host.call("floor").is_error


WORKSPACE = {
    "Cargo.toml": manifest(extra='[workspace]\nmembers = ["a", "own"]\nexclude = ["apart"]\n'),
    **{f"{folder}/Cargo.toml": manifest(folder) for folder in ("a", "own", "apart")},
    **dict.fromkeys(["src/lib.rs", "a/src/lib.rs", "own/src/lib.rs", "apart/src/lib.rs", "own/conform.toml"], ""),
}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("start", "found"), [("src", ""), ("a", ""), ("a/src", ""), ("own/src", "own"), ("apart/src", "apart")]
)
def test_the_project_is_found_as_cargo_finds_it(project, serve, start, found):
    root = project(WORKSPACE)
    assert json.loads(cli(root / start, "runs", "--json").stdout)["root"] == str(root / found)
    for host, given in [(serve(root / start), {}), (serve(root), {"root": start})]:
        assert host.call("conform_check", **given).data["root"] == str(root / found)


@pytest.mark.quick
def test_a_file_is_named_from_the_folder_that_the_caller_is_in_or_from_the_root(project):
    root = project(WORKSPACE | {"src/lib.rs": "fn top() {}\n", "a/src/lib.rs": "fn member() {}\n"})
    assert "fn member" in cli(root / "a", "outline", "src/lib.rs").stdout
    assert "fn member" in cli(root / "src", "outline", "a/src/lib.rs").stdout


@pytest.mark.quick
def test_a_repository_with_its_workspaces_in_subfolders(project, serve, tmp_path):
    backend = project(folder="repo/backend")
    commit_all(write(tmp_path / "repo", {"node_modules/x/Cargo.toml": manifest("x")}))
    host = serve(tmp_path / "repo")
    assert [host.call("conform_check", **given).data["root"] for given in ({}, {"root": "backend"})] == [
        str(backend)
    ] * 2
    other = project(folder="repo/tools/other")
    host = serve(tmp_path / "repo")
    assert "backend, tools/other" in host.call("conform_check").text
    assert "backend, tools/other" in cli(tmp_path / "repo", "floor").stderr
    assert host.call("conform_check", root="tools/other").data["root"] == str(other)


@pytest.mark.quick
def test_a_home_folder_that_is_a_repository_opens_nothing(project, serve, tmp_path):
    project(folder="home/app")
    commit_all(tmp_path / "home")
    host = serve(tmp_path / "home", env={"HOME": str(tmp_path / "home")})
    assert [host.call("conform_check", **given).status for given in ({}, {"root": "app"})] == ["refused"] * 2
