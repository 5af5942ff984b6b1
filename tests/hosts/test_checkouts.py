"""An entry that was copied from another checkout never gives that checkout's verdict."""

import json

import pytest

from support.programs import commit_all, eventually, git
from support.projects import write

pytestmark = pytest.mark.quick


@pytest.fixture
def root(project):
    root = project()
    commit_all(root)
    return root


def test_a_worktree_that_the_host_is_in_is_served(root, serve, tmp_path):
    git(root, "worktree", "add", "-q", tmp_path / "side")
    assert serve(root, cwd=tmp_path / "side/src").call("conform_check").data["root"] == str(tmp_path / "side")


def test_another_clone_is_refused_unless_the_call_names_its_root(root, serve, tmp_path):
    git(root, "clone", "-q", root, tmp_path / "clone")
    host = serve(root, cwd=tmp_path / "clone")
    for given in ({}, {"root": "."}):
        reply = host.call("conform_check", **given)
        assert reply.status == "refused" and "--shared" in reply.text and str(tmp_path / "clone") in reply.text
    assert host.call("conform_check", root=str(root)).status == "green"


def test_an_unrelated_project_of_the_same_name_changes_nothing(root, project, serve):
    stranger = write(project(folder="stranger"), {"README.md": "Other."})
    commit_all(stranger)
    assert serve(root, cwd=stranger).call("conform_check").data["root"] == str(root)


def test_the_hosts_roots_are_asked_for_and_followed(root, serve, tmp_path):
    git(root, "worktree", "add", "-q", "--detach", tmp_path / "a side")
    host = serve(root, revision=None)
    hello = {"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}, "clientInfo": {"name": "any"}}
    host.request("initialize", hello)
    for number, (notice, folder) in enumerate([("initialized", tmp_path / "a side"), ("roots/list_changed", root)]):
        host.notify(f"notifications/{notice}")
        asked = eventually(lambda n=number: [each for each in host.messages if each.get("method") == "roots/list"][n:])
        host.write(
            json.dumps({"jsonrpc": "2.0", "id": asked[0]["id"], "result": {"roots": [{"uri": folder.as_uri()}]}})
        )
        assert host.call("conform_check").data["root"] == str(folder)
