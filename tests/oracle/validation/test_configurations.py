"""Code that the main build leaves out is judged where it is compiled, or else named."""

from support.projects import manifest, write

GOOD, BAD = "pub fn f() -> u32 { 1 }\n", 'pub fn f() -> u32 { "a" }\n'
LIB = '#[cfg(feature = "extra")]\npub mod gated;\npub mod plain;\n'
SETTINGS = '[[configuration]]\nname = "with-extra"\nfeatures = ["extra"]\n'


def test_gated_code_is_judged_under_a_configuration_that_compiles_it(check, project):
    files = {"Cargo.toml": manifest(extra="[features]\nextra = []\n"), "src/lib.rs": LIB}
    root = project(files | {"src/gated.rs": GOOD, "src/plain.rs": ""})
    gated_item = f'#[cfg(feature = "extra")]\n{BAD}'
    unchecked = check(root, "src/plain.rs", gated_item)
    assert (unchecked.status, "extra" in unchecked.data["not_checked"][0]) == ("green", True)
    assert "never compiled" in unchecked.data["verdict"]
    assert len(unchecked.text.encode()) <= 600
    assert "features never on: extra" in check(root, "src/plain.rs", GOOD).data["not_checked"][0]

    write(root, {"rust-ai-native.toml": SETTINGS})
    for file, text in (("src/plain.rs", gated_item), ("src/gated.rs", BAD)):
        reply = check(root, file, text)
        assert (reply.codes, "`with-extra`" in reply.data["verdict"]) == (["E0308"], True)
    passed = check(root, "src/gated.rs", "\n" + GOOD)
    assert (passed.status, passed.data["not_checked"]) == ("green", [])
    assert "with-extra" in check(root, "src/plain.rs", GOOD).data["not_checked"][0]


def test_a_target_that_the_settings_leave_out_is_not_built(check, project):
    settings = '[build]\ntargets = ["lib", "tests"]\n'
    root = project({"rust-ai-native.toml": settings, "benches/nightly.rs": "#![feature(test)]\n"})
    reply = check(root, content=GOOD)
    assert (reply.status, reply.data["preexisting"]) == ("green", [])
    assert check(root, "benches/nightly.rs").status == "refused"


def test_a_library_that_needs_a_dev_dependencys_feature_is_red(check, project):
    needs = '[dependencies]\ndep.path = "dep"\n[dev-dependencies]\ndep = { path = "dep", features = ["mocks"] }\n'
    root = project(
        {
            "Cargo.toml": manifest(extra=needs),
            "src/lib.rs": "",
            "dep/Cargo.toml": manifest("dep", "[features]\nmocks = []\n"),
            "dep/src/lib.rs": '#[cfg(feature = "mocks")]\npub fn mock() {}\n',
        }
    )
    reply = check(root, content="pub fn f() { dep::mock() }\n")
    assert (reply.codes, "dev-dependencies" in reply.data["verdict"]) == (["E0425"], True)
    assert check(root, content="#[test]\nfn t() { dep::mock() }\n").status == "green"
