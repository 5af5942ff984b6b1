"""`find_symbol`, `find_references`, `outline` and `rename_preview`, in a workspace below its repository's top."""

import subprocess

import pytest

from support.host import Host
from support.programs import cli, commit_all, git
from support.projects import crate, files_of, manifest, tree, write

FILES = files_of("""
    //- Cargo.toml
    [workspace]
    members = ["bank", "front desk é"]
    exclude = ["vendor"]
    resolver = "2"
    //- .cargo/config.toml
    [source.crates-io]
    replace-with = "vendored"
    [source.vendored]
    directory = "../vendor"
    //- ../vendor/coins/.cargo-checksum.json
    {"files": {}}
    //- ../vendor/coins/src/lib.rs
    /// Strikes a coin.
    pub fn mint(value: u8) -> u8 { value }
    //- bank/src/lib.rs
    pub mod account;
    pub mod door {
        pub fn open() {}
        pub fn close() {}
    }
    pub use account::Account;

    pub trait Audit {
        fn audit(&self) -> u8;
    }
    impl Audit for Account {
        fn audit(&self) -> u8 { coins::mint(1) }
    }
    impl Audit for u8 {
        fn audit(&self) -> u8 { *self }
    }

    /// ```
    /// assert_eq!(bank::interest_rate(), 3, "interest_rate");
    /// ```
    pub fn interest_rate() -> u8 { 3 }
    #[macro_export]
    macro_rules! rate { () => { $crate::interest_rate() }; ($door:ident) => { $door::open() }; }
    #[cfg(any())]
    fn dormant() { interest_rate(); }
    macro_rules! make { () => { pub fn made() {} }; }
    make!();
    macro_rules! fresh {
        ($($name:ident),*) => ($(
            fn $name() -> u8 { // é
                let _ = ("é", door::open(), Vec::<u8>::new().len());
                Account::open(0).len()
            }
        )*);
    }
    fresh!(first, second);
    impl Account { pub fn len(&self) -> u8 { 0 } }
    pub use account::Account as Ledger;
    pub mod linked;
    pub fn first_of<'a>(text: &'a str) -> &'a str { text }
    //- bank/shared.rs
    pub fn behind_a_link(_: crate::Ledger, _: crate::Account) {}
    //- bank/src/account.rs
    pub mod history;
    pub struct Account {
        pub balance: u8,
    }
    impl Account {
        /// Opens an account.
        pub fn open(balance: u8) -> Self { Self { balance } }
    }
    pub fn open() -> Account { Account::open(0) }
    //- bank/src/account/history.rs
    pub fn length() {}
""") | {
    "../vendor/coins/Cargo.toml": manifest("coins"),
    "bank/Cargo.toml": manifest("bank", '[dependencies]\ncoins = "0.1"\n'),
    "front desk é/Cargo.toml": manifest("desk", '[dependencies]\nbank = { path = "../bank" }\n'),
    "front desk é/src/main.rs": (
        "\ufeffuse bank::{Account, Audit};\r\n"
        "fn main() {\r\n"
        '    let (_, a) = ("😀", Account::open(bank::rate!()));\r\n'
        "    Vec::new().push(a.audit() + a.balance);\r\n"
        "    bank::account::history::length(); bank::made(); let _: Account = a; }"
    ),
}
MAIN = "front desk é/src/main.rs"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("navigation")
    (top / "ws").mkdir()
    root = crate(top / "ws", {**FILES, "../.gitignore": "target\nCargo.lock\n"})
    (root / "bank/src/linked.rs").symlink_to("../shared.rs")
    commit_all(top)
    return root


@pytest.fixture(scope="module")
def host(root):
    with Host(root, "--tools", "core,dev") as host:
        yield host


def places(files):
    return [(each["file"], use["line"]) for each in files for use in each["uses"]]


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("Account::open", ["bank::account::Account::open"]),
        ("account::open", ["bank::account::open"]),
        ("crate::door::open()", ["bank::door::open"]),
        ("bank::Account", ["bank::account::Account"]),
        ("Account::balance", ["bank::account::Account::balance"]),
        ("rate!", ["bank::rate"]),
        ("dormant", ["bank::dormant"]),
        ("bank::made", ["made"]),
        ("bank::Ledger", ["bank::Ledger"]),
        ("mint", ["coins::mint"]),
        ("Vec::push", ["alloc::vec::Vec::push"]),
        ("std::vec::Vec", ["alloc::vec::Vec"]),
        ("std::collections::HashMap", ["std::collections::hash::map::HashMap"]),
    ],
)
def test_a_name_as_people_write_it_finds_its_definition(host, root, name, found):
    reply = host.call("find_symbol", name=name)
    assert [each["name"] for each in reply.data.get("definitions", ())] == found, reply
    assert all((root / each["file"]).is_file() for each in reply.data["definitions"])


def test_a_definition_has_its_place_signature_and_docs(host):
    reply = host.call("find_symbol", name="Account::open")
    assert reply.data["definitions"] == [
        {
            "name": "bank::account::Account::open",
            "file": "bank/src/account.rs",
            "line": 7,
            "character": 11,
            "signature": "pub fn open(balance: u8) -> Self",
            "docs": "Opens an account.",
            "end_line": 7,
        }
    ]
    assert "bank/src/account.rs:7:11" in reply.text and "Opens an account." in reply.text


def test_a_workspace_item_needs_no_analyzer(serve, root):
    host = serve(root, "--tools", "dev", env={"RUST_AI_NATIVE_ANALYZER": "/no/such/program"})
    (found,) = host.call("find_symbol", name="interest_rate", body=True).data["definitions"]
    assert found["body"].splitlines() == FILES["bank/src/lib.rs"].splitlines()[17:21]
    (found,) = host.call("find_symbol", name="desk::main", body=True).data["definitions"]
    assert (found["line"], found["end_line"]) == (2, 5) and "\r" not in found["body"]


def test_an_item_of_a_dependency_has_its_body_too(host):
    (found,) = host.call("find_symbol", name="mint", body=True).data["definitions"]
    assert found["body"] == "/// Strikes a coin.\npub fn mint(value: u8) -> u8 { value }"


def test_uses_through_an_alias_count(host):
    uses = host.call("find_references", name="Account").data["references"]
    assert [len(each["uses"]) for each in uses if each["file"] == "bank/src/linked.rs"] == [2]


def test_the_workspace_comes_first_and_a_cut_list_says_so(host):
    reply = host.call("find_symbol", name="open", max=3, everywhere=True)
    assert all(each["name"].startswith("bank::") for each in reply.data["definitions"])
    assert reply.data["total"] > 3 and f"the first 3 of {reply.data['total']}" in reply.text


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("find_symbol", {"name": "Acount"}, "the nearest are bank::account"),
        ("find_symbol", {"name": "window::close"}, "bank::door::close"),
        ("find_symbol", {"name": "--help"}, "`--help` is not a Rust name"),
        ("find_references", {"name": "open"}, "3 fit:\n- bank::account::Account::open at bank/src/account.rs:7:11"),
        ("find_references", {"name": "dormant"}, "code is inactive"),
        ("find_references", {}, "give `name`, or else both"),
        ("find_references", {"name": "open", "file": MAIN, "position": "1:0"}, "give `name`, or else both"),
        ("find_references", {"file": MAIN, "position": "2:10"}, "no item is named at"),
        ("find_references", {"file": MAIN, "position": "99:0"}, "is outside"),
        ("outline", {"file": "../vendor/coins/src/lib.rs"}, "outside the root"),
        ("outline", {"file": "absent.rs"}, "no such file"),
        ("rename_preview", {"name": "Account", "new_name": "two words"}, "`two words` is not an identifier"),
        ("rename_preview", {"name": "Account", "new_name": "fn"}, "`fn` is a keyword"),
        ("rename_preview", {"name": "Account", "new_name": "Account"}, "has that name already"),
        ("rename_preview", {"name": "door::close", "new_name": "open"}, "`open` is defined multiple times"),
        ("rename_preview", {"name": "mint", "new_name": "forge"}, "`coins::mint` is declared outside the workspace"),
        ("rename_preview", {"file": MAIN, "position": "4:16", "new_name": "shove"}, "outside the workspace"),
        ("rename_preview", {"name": "made", "new_name": "built"}, "a macro or a manifest gives it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(host, tool, arguments, words):
    reply = host.call(tool, **arguments)
    assert reply.is_error and words in reply.text and words in reply.data["verdict"] + str(reply.data.get("issues"))


@pytest.mark.parametrize("item", [{"name": "Account::open"}, {"file": MAIN, "position": "3:33"}])
def test_references_by_file_with_their_source(host, item):
    assert host.call("find_references", **item).data["references"] == [
        {
            "file": "bank/src/account.rs",
            "uses": [{"line": 9, "character": 36, "source": "pub fn open() -> Account { Account::open(0) }"}],
        },
        {
            "file": MAIN,
            "uses": [{"line": 3, "character": 32, "source": 'let (_, a) = ("😀", Account::open(bank::rate!()));'}],
        },
    ]


@pytest.mark.parametrize(
    ("item", "uses"),
    [
        ({"name": "Vec::push"}, [(MAIN, 4)]),
        ({"name": "mint"}, [("bank/src/lib.rs", 12)]),
        ({"name": "made"}, [(MAIN, 5)]),
        ({"name": "length"}, [(MAIN, 5)]),
        ({"name": "first"}, []),
        ({"file": MAIN, "position": "5:20"}, [(MAIN, 5)]),
    ],
)
def test_uses_are_those_in_the_workspace(host, item, uses):
    assert places(host.call("find_references", **item).data["references"]) == uses


@pytest.mark.parametrize(("name", "lines"), [("Audit", [11, 14]), ("audit", [12, 15])])
def test_a_trait_has_its_implementations(host, name, lines):
    found = host.call("find_references", name=name).data
    assert places(found["implementations"]) == [("bank/src/lib.rs", line) for line in lines]
    assert MAIN in [each["file"] for each in found["references"]]


def test_uses_in_doc_examples_are_found_and_those_in_macro_bodies_are_listed_apart(host):
    reply = host.call("find_references", name="interest_rate")
    assert places(reply.data["references"]) == [("bank/src/lib.rs", line) for line in (19, 25)]
    assert places(reply.data["unresolved"]) == [("bank/src/lib.rs", 23)]


def test_what_the_analyzer_cannot_see_is_listed_apart(host):
    reply = host.call("find_references", name="door::open")
    assert places(reply.data["unresolved"]) == [("bank/src/lib.rs", 23), ("bank/src/lib.rs", 31)]
    assert "2 mention(s) that cannot be resolved" in reply.text


@pytest.mark.parametrize(
    ("name", "new_name", "file", "expected"),
    [
        ("Account", "Konto", MAIN, FILES[MAIN].replace("Account", "Konto")),
        ("Account::balance", "r#type", "bank/src/account.rs", "Self { r#type: balance }"),
        ("Account::len", "size", "bank/src/lib.rs", "Account::open(0).size()"),
        ("audit", "prüfen", MAIN, "a.prüfen()"),
        ("interest_rate", "rate_of", "bank/src/lib.rs", 'bank::rate_of(), 3, "interest_rate"'),
        ("bank::account", "ledger", "bank/src/ledger/history.rs", "pub fn length"),
    ],
    ids=lambda value: value[:20],
)
def test_a_previewed_rename_applies_and_compiles(host, root, name, new_name, file, expected):
    before = tree(root)
    reply = host.call("rename_preview", name=name, new_name=new_name)
    assert not reply.is_error and tree(root) == before and reply.text.endswith(reply.data["diff"]), reply
    try:
        subprocess.run(["git", "apply"], cwd=root, input=reply.text.encode(), check=True)
        assert expected.encode() in (root / file).read_bytes()
        subprocess.run(["cargo", "check", "--workspace", "--quiet"], cwd=root, check=True)
    finally:
        git(root, "checkout", ".")
        git(root, "clean", "-fd")


def test_a_lifetime_is_renamed_by_its_place(host):
    reply = host.call("rename_preview", file="bank/src/lib.rs", position="40:17", new_name="'text")
    assert "+pub fn first_of<'text>(text: &'text str) -> &'text str" in reply.text


def test_a_file_behind_a_symlink_is_analysed_under_the_links_name(host):
    assert "fn behind_a_link" in host.call("tcg_type", file="bank/src/linked.rs", position="1:8").text


def test_a_mention_that_may_mean_something_else_is_left_and_named(host):
    reply = host.call("rename_preview", name="door::open", new_name="unlock")
    assert places(reply.data["unresolved"]) == [("bank/src/lib.rs", 23)] and "are left, so check them" in reply.text


@pytest.mark.quick
def test_an_outline_has_signatures_and_lines_but_no_bodies(project):
    root = project("""
        //- src/lib.rs
        //! Docs.
        use std::fmt;
        /// A point.
        #[derive(Debug)]
        pub struct Point<T> {
            pub x: T, // Across.
        }
        enum Shape { Dot(u8), Empty }
        impl<T> Point<T> where T: Copy {
            pub async fn moved(
                &self, // Unchanged.
                by: T,
            ) -> Self {
                secret()
            }
        }
        const LIMIT: u8 = 1 + secret();
        #[cfg(test)]
        mod tests { type Id = u8; }
        macro_rules! twice { () => { secret() }; }
        thread_local!(static SECRET: u8 = 0);
        trait Named { fn name(&self) -> String; }
    """)
    assert cli(root, "outline", "src/lib.rs").stdout.splitlines() == [
        "14 item(s) in src/lib.rs",
        "5-7 pub struct Point<T>",
        "  6 pub x: T",
        "8 enum Shape",
        "  8 Dot(u8)",
        "  8 Empty",
        "9-16 impl<T> Point<T> where T: Copy",
        "  10-15 pub async fn moved(&self, by: T) -> Self",
        "17 const LIMIT: u8",
        "19 #[cfg(test)] mod tests",
        "  19 type Id = u8",
        "20 macro_rules! twice",
        "21 thread_local!",
        "22 trait Named",
        "  22 fn name(&self) -> String",
    ]
    broken = cli(write(root, {"src/lib.rs": "fn a() {}\nfn b( {\n"}), "outline", "src/lib.rs")
    assert "perhaps incomplete: line 2 does not parse" in broken.stdout and "1 fn a()" in broken.stdout


def test_the_commands_print_their_answers(project, bare_std):
    root = project({"src/lib.rs": "pub fn old() {}\npub fn user() { old() }\n"})
    assert "app::old at src/lib.rs:1:7" in cli(root, "find-symbol", "old", env=bare_std).stdout
    uses = cli(root, "find-references", "--file", "src/lib.rs", "--position", "1:8", env=bare_std)
    assert "2:16 pub fn user() { old() }" in uses.stdout
    diff = cli(root, "rename-preview", "old", "--new-name", "new", env=bare_std).stdout
    subprocess.run(["git", "apply"], cwd=root, input=diff, text=True, check=True)
    assert (root / "src/lib.rs").read_text() == "pub fn new() {}\npub fn user() { new() }\n"
