"""A draft's findings are those that the gate gives once it is saved."""

import pytest

from support.projects import manifest, write

POLICY = '[rust]\nroots = ["."]\ngated = ["app"]\nexclude_substrings = ["/generated/"]\n'
UNWRAP = "fn port(text: &str) -> u16 { text.parse().unwrap() }\n"
CELL = '#[cell(seam = "Store", variant = "{0}")]\npub struct {1}Store;\n'


def rules(reply, baselined=False):
    return [each["rule"] for each in reply.data["conform_findings"] if each["baselined"] == baselined]


@pytest.fixture
def gated(project):
    return lambda files=None: project({"conform.toml": POLICY} | (files or {}))


def test_a_finding_is_red_with_advice_until_it_is_frozen(check, server, gated):
    root = gated()
    reply = check(root, "./src/lib.rs", UNWRAP)
    assert (reply.status, reply.codes, rules(reply)) == ("red", [], ["no-unwrap-in-domain"])
    assert [advice.split(":")[0] for advice in reply.data["advice"]] == ["no-unwrap-in-domain"]
    write(root, {"src/lib.rs": UNWRAP})
    assert reply.data["conform_findings"][0]["message"] in server.call("conform_check", root=str(root)).text
    server.call("conform_freeze", root=str(root))
    assert check(root, content="\n" + UNWRAP).data["conform_findings"] == []
    frozen = check(root, content="\n" + UNWRAP, facts=True)
    assert (frozen.status, rules(frozen, baselined=True)) == ("green", ["no-unwrap-in-domain"])
    assert frozen.data["advice"] == []


def test_the_gates_scope_and_test_context_hold(check, gated):
    lib = '#[cfg(test)] mod tests;\n#[path = "generated/g.rs"] mod g;\n'
    root = gated({"src/lib.rs": lib, "src/tests.rs": "", "src/generated/g.rs": ""})
    for file in ("src/tests.rs", "src/generated/g.rs"):
        assert check(root, file, UNWRAP).status == "green"


def test_findings_in_further_drafts_name_their_file(check, gated):
    reply = check(gated(), content="mod a;\n", drafts=[{"file": "src/a.rs", "content": UNWRAP}])
    assert (reply.status, [each["file"] for each in reply.data["conform_findings"]]) == ("red", ["src/a.rs"])


def test_a_cell_is_judged_with_the_whole_trees_facts(check, gated):
    disk, memory = CELL.format("disk", "Disk"), CELL.format("memory", "Memory")
    oracle = "use app::disk::DiskStore;\n#[test]\nfn works() { DiskStore::new(); }\n"
    files = {"src/lib.rs": "pub mod disk;\npub mod memory;\n", "src/disk.rs": disk, "src/memory.rs": memory}
    root = gated(files | {"tests/it.rs": oracle})
    assert "cell-has-oracle" in rules(check(root, "src/memory.rs"))
    found = rules(check(root, "src/disk.rs", "use crate::memory::MemoryStore;\n" + disk))
    assert "R-002" in found and "cell-has-oracle" not in found


def test_without_a_policy_the_verdict_is_rustcs(check, project):
    reply = check(project(), content="pub unsafe fn f() {}\n", facts=True)
    assert (reply.status, reply.data["conform_findings"]) == ("green", [])
    assert "unsafe_use" in [fact["fact"] for fact in reply.data["facts"]]


def test_a_member_that_conform_does_not_scan_is_named(check, gated):
    files = {"Cargo.toml": manifest(extra='[workspace]\nmembers = ["new"]\n'), "src/lib.rs": ""}
    root = gated(files | {"new/Cargo.toml": manifest("new"), "new/src/lib.rs": UNWRAP})
    assert "conform does not scan: new" in check(root, "new/src/lib.rs").data["not_checked"][0]
    assert check(root).data["not_checked"] == []


def test_a_broken_policy_is_refused(check, project):
    reply = check(project({"conform.toml": "rootz = 1\n"}))
    assert (reply.status, "rootz" in reply.text) == ("refused", True)
