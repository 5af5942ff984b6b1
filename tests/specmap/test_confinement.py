"""Over MCP, nothing that specmap.toml names is read from outside the root. The command line is not confined."""

import pytest

from support.projects import tree

pytestmark = pytest.mark.quick

OUTSIDE = {
    "../far/spec/B.md": "# Private {#b}\n",
    "../far/private.jtd.json": "{}",
    "../far/src/lib.rs": '#[spec(implements = "spec://n/B#b")]\npub fn private() {}\n',
}


@pytest.mark.parametrize(
    ("config", "links", "named"),
    [
        ('spec_roots = ["../far/spec"]', {}, "`spec_roots` entry `../far/spec`"),
        ('spec_roots = ["FAR/spec"]', {}, "`spec_roots`"),
        ("", {"spec": "spec"}, "`spec_roots` entry `spec`"),
        ('root_spec_docs = ["B.md"]', {"B.md": "spec/B.md"}, "`root_spec_docs` entry `B.md`"),
        ('schema_roots = ["../far"]', {}, "`schema_roots`"),
        ('schema_roots = ["a/../../far"]', {"a": "../app/src/inner"}, "`schema_roots`"),
        ('external_specs = [{ namespace = "x", root = "../far/spec" }]', {}, "`external_specs`"),
        ('scan_roots = ["../far"]', {}, "`scan_roots`"),
        ('scan_roots = ["crates/*"]', {"crates": ".."}, "`scan_roots` entry `crates/*`"),
        ('scan_roots = ["crates/*"]', {"crates/a": "."}, "`crates/a`"),
        ("", {"tests": "src"}, "`tests`"),
    ],
)
def test_a_path_that_leaves_the_root_is_refused_by_name(traced, tmp_path, config, links, named):
    app = traced(OUTSIDE, config.replace("FAR", str(tmp_path / "far")))
    for link, target in links.items():
        (app.root / link).parent.mkdir(exist_ok=True)
        (app.root / link).symlink_to(tmp_path / "far" / target)
    before = tree(app.root)
    for reply in (app.write(), app.check(), app.trace("private"), app.trace("spec://n/B#b")):
        assert reply.status == "refused" and named in reply.text and "outside the root" in reply.text
    assert tree(app.root) == before
    assert app.cli("specmap").returncode == 0


def test_a_link_that_stays_inside_is_followed(traced):
    app = traced({"docs/A.md": "# A {#a}\n"})
    (app.root / "spec").symlink_to("docs")
    assert app.rows("spec_units", "file") == ["spec/A.md"]


def test_an_index_outside_the_root_is_not_read(pinned, tmp_path):
    (pinned.root / "specmap.json").rename(tmp_path / "far.json")
    (pinned.root / "specmap.json").symlink_to(tmp_path / "far.json")
    reply = pinned.check()
    assert reply.status == "refused" and "`specmap.json` leads outside the root" in reply.text
