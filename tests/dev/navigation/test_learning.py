"""What an item offers, how it is imported, which method a name means, and what a macro expands to."""

import pytest

from support.host import Host
from support.projects import crate, files_of, manifest

FILES = files_of("""
    //- .cargo/config.toml
    [source.crates-io]
    replace-with = "vendored"
    [source.vendored]
    directory = "../vendor"
    //- ../vendor/coins/.cargo-checksum.json
    {"files": {}}
    //- ../vendor/coins/src/lib.rs
    mod purse;
    pub use purse::Purse;
    pub mod mint {
        mod inner { pub fn strike(value: u8) -> u8 { value } }
        pub use inner::strike;
        fn hidden() {}
    }
    pub trait Weigh { fn weigh(&self) -> u8; }
    //- ../vendor/coins/src/purse.rs
    pub struct Purse { coins: u8 }
    macro_rules! getter { ($name:ident) => { pub fn $name(&self) -> u8 { self.coins } } }
    impl Purse {
        pub fn split_to(&mut self, at: u8) -> Purse { Purse { coins: at } }
        fn private(&self) {}
        #[cfg(feature = "gold")]
        pub fn gold(&self) {}
        getter!(count);
    }
    impl<T: Copy> From<&T> for Purse { fn from(_: &T) -> Purse { loop {} } }
    impl crate::Weigh for Purse { fn weigh(&self) -> u8 { 1 } }
    //- src/lib.rs
    #[derive(Clone, core::fmt::Debug)] pub struct Table { rows: u8 }
    pub trait Like {
        fn insert(&self);
    }
    impl Table {
        pub fn insert(&self) {}
    }
    impl Like for Table {
        fn insert(&self) { Table::insert(self) }
    }
    pub fn through(table: &dyn Like) { table.insert() }
    macro_rules! constant { ($name:ident) => { pub const $name: u8 = 7; } }
    constant!(SEVEN);
""")
FILES["Cargo.toml"] = manifest(extra='[dependencies]\ncoins = "0.1"\n')
FILES["../vendor/coins/Cargo.toml"] = manifest("coins", "[features]\ngold = []\n")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with Host(crate(tmp_path_factory.mktemp("learning") / "app", FILES), "--tools", "dev") as host:
        yield host


@pytest.mark.parametrize(
    ("name", "path", "members"),
    [
        (
            "Purse",
            "coins::Purse",
            ["pub fn count(&self) -> u8", "pub fn split_to(&mut self, at: u8) -> Purse", "implements From, Weigh"],
        ),
        ("coins::Weigh", "coins::Weigh", ["pub fn weigh(&self) -> u8"]),
        ("coins::mint", "coins::mint", ["pub fn strike(value: u8) -> u8"]),
        ("coins", None, ["pub struct Purse", "pub trait Weigh", "pub mod mint"]),
        ("strike", "coins::mint::strike", None),
        ("Purse::split_to", "coins::Purse::split_to", None),
        ("Table", None, ["rows: u8", "pub fn insert(&self)", "implements Clone, Debug, Like"]),
        ("Like", None, ["fn insert(&self)"]),
    ],
)
def test_an_item_comes_with_its_path_and_what_it_offers(host, name, path, members):
    (found,) = host.call("find_symbol", name=name).data["definitions"]
    assert (found.get("import_path"), found.get("members")) == (path, members)


def test_the_workspaces_own_crate_lists_its_items(host):
    (found,) = host.call("find_symbol", name="app").data["definitions"]
    assert found["members"][:2] == ["pub struct Table", "pub trait Like"]


@pytest.mark.parametrize(("name", "meant"), [("Purse::spilt_to", "split_to"), ("coins::Pruse", "Purse")])
def test_a_near_miss_gets_a_hint(host, name, meant):
    reply = host.call("find_symbol", name=name)
    assert reply.status == "refused" and meant in reply.data["verdict"]


@pytest.mark.parametrize(("name", "line"), [("Table::insert", 6), ("<Table as Like>::insert", 9), ("Like::insert", 3)])
def test_a_methods_name_means_what_it_does_in_rust(host, name, line):
    assert [each["line"] for each in host.call("find_symbol", name=name).data["definitions"]] == [line]
    assert host.call("find_references", name=name).data["definition"]["line"] == line


def test_an_ambiguous_name_is_told_apart_and_an_implementation_is_listed_once(host):
    assert "<app::Table as Like>::insert" in host.call("find_references", name="insert").text
    for name, implemented_at in (("Like", 8), ("Like::insert", 9)):
        found = host.call("find_references", name=name).data
        lines = [[use["line"] for use in found[key][0]["uses"]] for key in ("references", "implementations")]
        assert lines == [[11], [implemented_at]]


def test_a_macro_is_expanded(host):
    assert host.call("expand_macro", file="src/lib.rs", position="13:2").data["expansion"] == "pub const SEVEN: u8 = 7;"
    assert host.call("expand_macro", file="src/lib.rs", position="2:12").status == "refused"
