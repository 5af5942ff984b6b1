"""`rename` and `rename_preview` on one package, each of whose modules holds one hazard."""

import os
import shutil
import subprocess

import pytest

from support.host import Host
from support.programs import commit_all, eventually, git
from support.projects import crate, files_of, manifest, tree, write

FILES = files_of("""
    //- src/lib.rs
    #![doc = include_str!("../README.md")]
    pub mod captures;
    pub mod gated;
    pub mod shown;
    pub mod store;
    pub mod styled;
    //- README.md
    ```rust
    assert!(app::store::Shelf.is_empty());
    ```
    //- src/captures.rs
    pub fn total() -> u32 {
        let base = 10;
        let extra = base + 1;
        base + extra
    }
    pub fn step() -> u32 { 1 }
    pub fn walk() -> u32 { let pace = || 2; step() + pace() }
    pub const LOW: u8 = 0;
    #[allow(non_snake_case)]
    pub fn classify(pair: (u8, u8)) -> u8 { match pair { (Other, 1) => Other, _ => LOW } }
    pub trait Size { fn size(&self) -> u8 { 1 } }
    pub struct Tin;
    impl Size for Tin {}
    impl Tin { pub fn weight(&self) -> u8 { 2 } }
    pub fn measure() -> u8 { Tin.size() + Tin.weight() }
    pub mod library { pub fn fetch() -> u8 { 1 } }
    pub mod globbing {
        use super::library::*;
        fn own() -> u8 { 2 }
        pub fn both() -> u8 { fetch() + own() }
    }
    pub trait Tally { fn tally(&self) -> u8 { 1 } }
    pub struct Jar;
    impl Tally for Jar {}
    impl Jar { pub fn volume(&self) -> u8 { 2 } }
    macro_rules! ask { ($jar:expr) => { $jar.tally() }; }
    pub fn asked() -> u8 { ask!(Jar) }
    pub struct Point { pub across: u8 }
    pub fn point(across: u8, wide: u8) -> [Point; 2] { [Point { across }, Point { across: wide }] }
    pub fn apart() { let Point { across } = Point { across: 1 }; drop(Some(across)); }
    pub fn empty() -> bool { let list = vec![1]; list.vacant() }
    trait Vacant { fn vacant(&self) -> bool { true } }
    impl Vacant for Vec<u8> {}
    //- src/gated.rs
    pub const LIMIT: u8 = 3;
    #[cfg(feature = "extra")]
    pub fn show() -> String { format!("{LIMIT} {{LIMIT}}") }
    pub fn rate() -> u8 { 1 }
    #[cfg(feature = "extra")]
    pub fn rated() -> u8 { let cost = || 2; rate() + cost() }
    #[cfg(feature = "usual")]
    pub fn open() {}
    #[cfg(not(feature = "usual"))]
    pub fn open() {}
    pub fn opened() { open() }
    pub fn portable_thing() {}
    #[cfg(target_os = "plan9")]
    pub fn elsewhere() { portable_thing() }
    pub fn logged(level: u8, depth: u8) -> u8 { #[cfg(feature = "extra")] let depth = level + depth; depth }
    pub fn ranked(tier: u8) -> u8 { #[cfg(feature = "extra")] let tier = 2; tier }
    //- src/shown.rs
    #[derive(Debug)]
    pub struct Reading { pub degrees: u8, pub hour: u8 }
    pub const EXPECTED: &str = "Reading { degrees: 1, .. }";
    macro_rules! keyed { ($name:ident) => { (stringify!($name), $name) }; }
    pub fn pair(colour: u8) -> (&'static str, u8) { keyed!(colour) }
    pub const SOURCE: &str = "src/styled.rs";
    #[no_mangle]
    pub extern "C" fn entry_point() {}
    //- tests/app__degrees.snap
    ---
    Reading { degrees: 1, hour: 2 }
    //- src/store.rs
    pub mod bins;
    /// See [`Shelf::is_empty`].
    pub struct Shelf;
    impl Shelf {
        /// ```
        /// # use app::store::Shelf;
        /// assert_eq!(Shelf.is_empty(), Vec::<u8>::new().is_empty());
        /// ```
        pub fn is_empty(&self) -> bool { true }
    }
    //- src/store/bins.rs
    pub const LABEL: &[u8] = include_bytes!("label.bin");
""") | {
    "Cargo.toml": manifest(extra='[features]\ndefault = ["usual"]\nusual = []\nextra = []\n'),
    "src/store/label.bin": b"\xff\x00",
    "src/styled.rs": (
        "\ufeffpub fn add(a: u8, b: u8) -> u8 {\r\n    a + b\r\n}\r\n\r\n"
        "pub fn sum() -> u8 {\r\n    add(add(1, 2), add(3, 4))\r\n}\r\n"
    ),
    ".gitignore": "target\nCargo.lock\n",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = crate(tmp_path_factory.mktemp("rename"), FILES)
    commit_all(root)
    with Host(root, "--tools", "core,dev") as host:
        yield host, root


@pytest.fixture
def host(served):
    """The shared server. Whatever a test writes is taken back."""
    host, root = served
    yield host
    git(root, "reset", "--hard")
    git(root, "clean", "-ffd")


@pytest.fixture
def root(served):
    return served[1]


def item(name):
    """`file:text` stands for the start of that text's first place in a module."""
    module, colon, text = name.partition(": ")
    if not colon:
        return {"name": name}
    lines = FILES[f"src/{module}.rs"].partition(text)[0].split("\n")
    return {"file": f"src/{module}.rs", "position": f"{len(lines)}:{len(lines[-1])}"}


@pytest.mark.parametrize(
    ("name", "new_name", "words"),
    [
        ("captures: base", "extra", "`base` at src/captures.rs:4:4 would change its meaning"),
        ("captures: extra", "base", "`base` at src/captures.rs:4:4 would change its meaning"),
        ("captures::step", "pace", "`step` at src/captures.rs:7:40 would change its meaning"),
        ("LOW", "Other", "`Other` at src/captures.rs:10:"),
        ("Tin::weight", "size", "`size` at src/captures.rs:15:29 would change its meaning"),
        ("Size::size", "weight", "`size` at src/captures.rs:15:29 would change its meaning"),
        ("vacant", "is_empty", "`vacant` at src/captures.rs:31:"),
        ("own", "fetch", "`fetch` at src/captures.rs:20:26 would change its meaning"),
        ("gated::rate", "cost", "`cost` at src/gated.rs:6:27 is not compiled, and may be a variable"),
        ("gated: tier", "rank", "`tier` at src/gated.rs:16:"),
        ("gated: level", "depth", "`depth`"),
        ("Tin", "Size", "is not renamed"),
        ("entry_point", "start", "the linker knows it"),
    ],
    ids=lambda value: value[:16],
)
def test_a_rename_that_changes_the_program_is_refused(host, root, name, new_name, words):
    before = tree(root)
    reply = host.call("rename", **item(name), new_name=new_name)
    assert reply.status == "refused" and words in reply.text, reply
    assert tree(root) == before


@pytest.mark.parametrize(
    ("name", "new_name", "lines"),
    [
        ("captures: base", "first", ["    first + extra"]),
        ("Point::across", "wide", ["[Point { wide: across }, Point { wide }] }", "let Point { wide: across } ="]),
        ("captures: across: u8, wide", "x", ["[Point { across: x }, Point { across: wide }] }"]),
        ("captures: across } =", "x", ["let Point { across: x } = Point { across: 1 }; drop(Some(x));"]),
        ("Tally::tally", "count", ["$jar.count()"]),
        ("LIMIT", "CAP", ['format!("{CAP} {{LIMIT}}")']),
        ("gated::open", "unlock", ["+pub fn unlock() {}\n #[cfg(not", "+pub fn unlock() {}\n-pub fn opened"]),
        ("gated: level", "height", ["let depth = height + depth"]),
        ("hour", "time", ["pub time: u8"]),
        (
            "Shelf::is_empty",
            "is_bare",
            ["[`Shelf::is_bare`]", "(Shelf.is_bare(), Vec::<u8>::new().is_empty())", "app::store::Shelf.is_bare()"],
        ),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_a_rename_reaches_every_use(host, name, new_name, lines):
    reply = host.call("rename_preview", **item(name), new_name=new_name)
    assert reply.status == "green" and reply.data["unresolved"] == [], reply
    assert [line for line in lines if line not in reply.data["diff"]] == [], reply


def test_code_for_another_platform_is_renamed_and_named_as_not_compiled(host):
    reply = host.call("rename_preview", name="portable_thing", new_name="common_thing")
    assert "+pub fn elsewhere() { common_thing() }" in reply.text
    assert reply.data["not_compiled"] == ['src/gated.rs:14 (cfg(target_os = "plan9"))']


@pytest.mark.parametrize(
    ("name", "new_name", "field", "lines"),
    [
        ("LIMIT", "CAP", "not_compiled", ['src/gated.rs:3 (cfg(feature = "extra"))']),
        ("Shelf::is_empty", "is_bare", "not_compiled", ["README.md:2 (a doc", "src/store.rs:7 (a doc example)"]),
        ("Jar::volume", "tally", "not_checked", ["src/captures.rs:26 spells `tally` already"]),
        ("shown: colour", "hue", "not_checked", ["src/shown.rs:5 gives the name to `keyed!`"]),
        ("degrees", "heat", "not_checked", ["`#[derive(Debug)]` now prints the new name"]),
        ("degrees", "heat", "in_text", ["src/shown.rs:3", "tests/app__degrees.snap:2", "app__degrees.snap, in its"]),
        ("app::styled", "plain", "in_text", ["src/shown.rs:6"]),
        ("captures: base", "first", "in_text", []),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_what_is_left_or_not_checked_is_named(host, name, new_name, field, lines):
    reply = host.call("rename_preview", **item(name), new_name=new_name)
    assert reply.status == "green" and len(reply.data[field]) == len(lines), reply
    assert all(line in given and given in reply.text for line, given in zip(lines, reply.data[field], strict=True))
    assert reply.data["verdict"].endswith("; it compiles") == (not lines), reply


def test_a_field_that_a_derive_may_show_needs_force(host, root):
    write(
        root, {"src/store/bins.rs": "#[cfg_attr(any(), derive(Clone, serde::Serialize))]\npub struct B { pub w: u8 }"}
    )
    reply = host.call("rename_preview", name="B::w", new_name="width")
    assert reply.status == "refused" and "`#[derive(Serialize)]` may turn the name into text" in reply.text
    assert host.call("rename_preview", name="B::w", new_name="width", force=True).status == "green"


def test_new_warnings_are_given(host):
    reply = host.call("rename_preview", name="degrees", new_name="Heat")
    assert reply.status == "green" and "non_snake_case" in reply.data["warnings"][0], reply


def test_rename_writes_what_the_preview_shows_formatted_and_with_the_files_line_ends(host, root):
    name = "add_two_small_numbers_together_quickly"
    diff = host.call("rename_preview", name="styled::add", new_name=name).data["diff"]
    assert host.call("rename", name="styled::add", new_name=name).data["files"] == ["src/styled.rs"]
    written = (root / "src/styled.rs").read_bytes()
    assert written.startswith(b"\xef\xbb\xbfpub fn add_two") and written.count(b"\n") == written.count(b"\r\n") == 10
    git(root, "checkout", ".")
    subprocess.run(["git", "apply"], cwd=root, input=diff.encode(), check=True)
    assert (root / "src/styled.rs").read_bytes() == written


def test_a_module_takes_its_folder_along(host, root):
    reply = host.call("rename", name="store", new_name="depot")
    assert "src/store/label.bin -> src/depot/label.bin" in reply.data["moved"], reply
    assert (root / "src/depot/label.bin").read_bytes() == b"\xff\x00" and not (root / "src/store").exists()
    assert "use app::depot::Shelf" in (root / "src/depot.rs").read_text()
    assert "app::depot::Shelf" in (root / "README.md").read_text()
    assert host.call("find_symbol", name="LABEL").data["definitions"][0]["name"] == "app::depot::bins::LABEL"


def ignore_a_file(root):
    write(root, {".gitignore": f"{FILES['.gitignore']}/src/store/deep/key\n", "src/store/deep/key": "private"})


def ignore_the_modules_file(root):
    git(root, "rm", "--cached", "src/store.rs")
    write(root, {".gitignore": f"{FILES['.gitignore']}/src/store.rs\n"})


def ignore_the_new_name(root):
    write(root, {".gitignore": f"{FILES['.gitignore']}depot/\n"})


def nest_a_repository(root):
    commit_all(write(root / "src/store/deep", {"a.txt": ""}))


def add_a_submodule_that_is_not_checked_out(root):
    (root / "src/store/deep").mkdir()
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},src/store/deep")


@pytest.mark.parametrize(
    ("prepare", "words"),
    [
        (ignore_a_file, "would move src/store/deep/key, which git ignores"),
        (ignore_the_modules_file, "would move src/store.rs, which git ignores"),
        (ignore_the_new_name, "git would ignore src/depot/bins.rs"),
        (nest_a_repository, "the submodule or repository src/store/deep"),
        (add_a_submodule_that_is_not_checked_out, "the submodule or repository src/store/deep"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_move_that_would_change_what_git_keeps_is_refused(host, root, prepare, words):
    prepare(root)
    before = tree(root)
    for tool in ("rename_preview", "rename"):
        reply = host.call(tool, name="store", new_name="depot")
        assert reply.status == "refused" and words in reply.text, reply
    assert tree(root) == before


def test_a_rename_takes_at_most_three_builds(serve, project, bare_std, tmp_path):
    source = """\
/// ```
/// app::Tin.size();
/// ```
pub struct Tin;
impl Tin {
    pub fn size(&self) {}
}
pub fn size() {}
pub fn plain() {}
macro_rules! ask {
    ($tin:expr) => {
        $tin.size()
    };
}
pub fn asked() {
    ask!(Tin)
}
#[cfg(feature = "extra")]
pub fn extra() {
    plain();
    Tin.size()
}
"""
    settings = '[[configuration]]\nname = "extra"\nfeatures = ["extra"]\n'
    features = manifest(extra="[features]\nextra = []\n")
    root = project({"Cargo.toml": features, "rust-ai-native.toml": settings, "src/lib.rs": source})
    log = tmp_path / "builds"
    counting = f'case "$*" in check*--keep-going*/shadow/*) echo >> "{log}";; esac\nexec {shutil.which("cargo")} "$@"'
    write(tmp_path / "bin", {"cargo": f"#!/bin/sh\n{counting}\n"})
    (tmp_path / "bin/cargo").chmod(0o755)
    host = serve(root, "--tools", "dev", env={**bare_std, "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})

    def builds_of(name, new_name):
        log.write_text("")
        reply = host.call("rename", name=name, new_name=new_name)
        assert reply.status == "green", reply
        return len(log.read_text())

    assert builds_of("plain", "simple") == 2
    # rustc points at the use in the macro, and the long name makes rustfmt wrap a line.
    long_name = "size_" + "x" * 75
    assert builds_of("Tin::size", long_name) == 3
    assert f"$tin.{long_name}()" in (root / "src/lib.rs").read_text()


def test_a_workspace_that_does_not_build_is_refused(host, root):
    write(root, {"src/store/bins.rs": 'pub const LABEL: u8 = "";\n'})
    reply = host.call("rename", name="hour", new_name="time")
    assert reply.status == "refused" and "does not build even now" in reply.text and "src/store/bins.rs:1" in reply.text


def test_nothing_is_written_if_a_file_changes_meanwhile(serve, project, bare_std, tmp_path):
    rustfmt = tmp_path / "rustfmt"
    root = project({"src/lib.rs": "pub mod late;\npub fn old() {}\n", "src/late.rs": ""})
    rustfmt.write_text(f"#!/bin/sh\necho 'pub fn f() {{ crate::old() }}' > '{root}/src/late.rs'\nexec cat\n")
    rustfmt.chmod(0o755)
    host = serve(root, "--tools", "dev", env={**bare_std, "RUSTFMT": str(rustfmt)})
    reply = host.call("rename", name="old", new_name="new")
    assert reply.status == "refused" and "src/late.rs changed during the call" in reply.text
    assert "fn old" in (root / "src/lib.rs").read_text()


def test_a_server_that_is_killed_among_the_writes_leaves_the_files_as_they_were(serve, project, bare_std, tmp_path):
    root = project({"src/lib.rs": "pub mod old;\n", "src/old.rs": "mod inner;\n", "src/old/inner.rs": "\n"})
    before = tree(root)
    dying = """import os
del os.environ["PYTHONPATH"]  # Only the server is to die.
move = os.renames
os.renames = lambda *paths: (move(*paths), os.kill(os.getpid(), 9))
"""
    environment = {**bare_std, "PYTHONPATH": str(write(tmp_path / "site", {"sitecustomize.py": dying}))}
    host = serve(root, "--tools", "dev", env=environment)
    host.begin("rename", name="old", new_name="new")
    assert eventually(lambda: host.process.poll()) == -9
    assert eventually(lambda: not host.descendants())
    assert tree(root) == before and not (root / "src/new").exists()


def test_examples_in_block_comments_and_in_a_readme_that_a_macro_includes_are_renamed(serve, project, bare_std):
    source = """\
/*!
```
/* nested */
app::old();
```
*/
macro_rules! doctest { ($file:expr) => { #[doc = include_str!($file)] pub struct Readme; } }
doctest!("../README.md");
/**
 * ```
 * app::old();
 * ``` */
pub fn old() {}
"""
    root = project({"src/lib.rs": source, "README.md": "```rust\napp::old();\n```\n"})
    reply = serve(root, "--tools", "dev", env=bare_std).call("rename", name="old", new_name="fresh")
    assert reply.status == "green", reply
    assert (root / "src/lib.rs").read_text() == source.replace("old", "fresh")
    assert "app::fresh()" in (root / "README.md").read_text()


def test_an_indented_example_is_renamed_and_the_rest_of_a_list_item_is_not(serve, project, bare_std):
    docs = "/// Runs.\n///\n///     app::{0}();\n///\n/// - An item.\n///\n///     Its old text.\npub fn {0}() {{}}\n"
    root = project({"src/lib.rs": docs.format("old")})
    reply = serve(root, "--tools", "dev", env=bare_std).call("rename", name="old", new_name="fresh")
    assert reply.status == "green", reply
    assert (root / "src/lib.rs").read_text() == docs.format("fresh")
