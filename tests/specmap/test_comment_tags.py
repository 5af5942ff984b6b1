"""Tags in comment form, and tags that lead nowhere."""

import pytest

from support.programs import commit_all, git
from support.projects import write

SPEC = {"spec/A.md": "# A {#a}\n`req r1`\n\n# B {#b}\n"}
AS_CODE = """\
//! A library.
scope!("spec://n/A#b");

/// Documented.
#[spec(implements = "spec://n/A#a", r = 1)]
#[cell(seam = "Seam", variant = "one")]
#[derive(Debug)]
pub struct Misnamed;

impl Misnamed {
    #[spec(deviates = "spec://n/A#a",
    reason = "never (really) empty")]
    pub fn first(x: Option<u8>) -> u8 { x.unwrap() }
    pub fn second(x: Option<u8>) -> u8 { x.unwrap() }
}

mod tests {
    #[test]
    #[verifies("spec://n/A#a")]
    fn it_works() {}
}
const NO_TAG: &str = "
// @scope(\\"spec://n/A#a\\")"; // A remark on @spec(...).
"""
AS_COMMENTS = (
    AS_CODE.replace('scope!("spec://n/A#b");', '//! @scope("spec://n/A#b")')
    .replace("#[spec", "// @spec")
    .replace("#[cell", "//@cell")
    .replace("#[verifies", "/// @verifies")
    .replace('    reason = "', '    //   reason = "')
    .replace('")]', '")')
    .replace("1)]", "1)")
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_both_forms_give_the_same_index_and_the_same_findings(traced, specmap_host, line_end):
    app = traced(SPEC | {"src/lib.rs": AS_CODE, "conform.toml": '[rust]\nroots = ["."]\ngated = ["app"]\n'})

    def outcome():
        assert len(app.rows("edges", "uri")) == 4
        new = specmap_host.call("conform_check", root=str(app.root)).data["new"]
        return app.stored, [(each["rule"], each["line"]) for each in new]

    as_code = outcome()
    assert ("no-unwrap-in-domain", 14) in as_code[1] and ("no-unwrap-in-domain", 13) not in as_code[1]
    assert ("cell-name-is-computed", 8) in as_code[1]
    write(app.root, {"src/lib.rs": AS_COMMENTS.replace("\n", line_end)})
    assert outcome() == as_code


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ('// @spec(implement = "spec://n/A#a")\nfn f() {}', "unknown specmark verb"),
        ('// @spec(deviates = "spec://n/A#a")\nfn f() {}', "requires `reason"),
        ('// @spec(implements = "spec://n/A#a"\nfn f() {}', "never closed"),
        ('// @verifies("spec://n/A#a") and more\nfn f() {}', "must end with"),
        ('// @cell(seam = "S")\nstruct S;', "needs both"),
        ('fn f() {} // @verifies("spec://n/A#a")\nfn g() {}', "follows code"),
        ('fn f() {}\n// @verifies("spec://n/A#a")', "only items and methods"),
        ('struct S {\n// @spec(implements = "spec://n/A#a")\nfield: u8 }', "only items and methods"),
        ('fn f() {\n// @scope("spec://n/A#a")\n}', "among a module's items"),
        ('#[cfg(test)]\n// @scope("spec://n/A#a")\nmod m {}', "among a module's items"),
    ],
)
def test_a_comment_that_is_no_valid_tag_is_red_and_gives_no_edge(traced, source, fault):
    app = traced(SPEC | {"src/lib.rs": source + "\n"})
    assert app.rows("edges", "uri") == []
    reply = app.check()
    assert reply.status == "red" and fault in reply.data["bad_tags"][0]["message"]


def tagged(*anchors):
    return "".join(f'// @spec(implements = "spec://{each}")\nfn f{n}() {{}}\n' for n, each in enumerate(anchors))


def test_a_tag_that_names_no_unit_is_red_unless_it_was_so_before(traced, specmap_host):
    app = traced(SPEC | {"src/lib.rs": tagged("n/A#a", "n/A#old")})

    def bad(files, **arguments):
        write(app.root, files)
        app.write()
        reply = specmap_host.call("specmap_check", root=str(app.root), **arguments)
        places = [(each["file"], each["line"]) for each in reply.data.get("bad_tags", [])]
        assert reply.status == ("red" if places else "green")
        return places

    assert bad({}) == [] and "only git can tell" in app.check().text
    commit_all(app.root)
    git(app.root, "tag", "start")
    assert bad({"src/lib.rs": tagged("n/A#a", "other/A#foreign"), "src/moved.rs": tagged("n/A#old")}) == []
    assert bad({"src/moved.rs": tagged("n/A#old", "n/A#typo")}) == [("src/moved.rs", 3)]
    commit_all(app.root)
    assert (bad({}), bad({}, base="start")) == ([], [("src/moved.rs", 3)])
    assert bad({"spec/A.md": "# B {#b}\n"}) == [("src/lib.rs", 1)]
    assert specmap_host.call("specmap_check", root=str(app.root), base="nope").status == "refused"


def test_a_member_outside_the_scan_roots_is_named(traced):
    members = '[workspace]\nmembers = ["a", "b"]\n'
    files = {f"{name}/Cargo.toml": f'[package]\nname = "{name}"\n' for name in "ab"}
    app = traced(files | {"Cargo.toml": members, "a/src/lib.rs": "", "b/src/lib.rs": ""}, 'scan_roots = ["a"]')
    assert app.write().data["not_checked"] == [
        "members that specmap does not scan: b (add to `scan_roots` in specmap.toml)"
    ]


@pytest.mark.parametrize(("policy", "tool"), [("specmap.toml", "specmap_check"), ("conform.toml", "conform_check")])
def test_a_policy_that_links_out_of_the_root_is_not_read(project, specmap_host, tmp_path, policy, tool):
    root = project()
    (tmp_path / "private.toml").write_text("private_key = 1\n")
    (root / policy).symlink_to(tmp_path / "private.toml")
    reply = specmap_host.call(tool, root=str(root))
    assert reply.status == "refused" and "outside the root" in reply.text and "private_key" not in reply.text
