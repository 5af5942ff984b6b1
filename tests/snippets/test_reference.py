import pytest


@pytest.mark.parametrize(
    ("topic", "kind", "words"),
    [
        ("E0382", "error_code", "moved"),
        ("error[e382]", "error_code", "moved"),
        ("unused-mut", "lint", "Default level: warn. Groups: unused"),
        ("unused", "lint_group", "unused_mut"),
        ("clippy::needless_return", "lint", "### What it does"),
        ("needless_return", "lint", "clippy::style"),
        ("no-unwrap-in-domain", "rule", "unwrap"),
        ("match", "keyword", "pattern matching"),
        ("fn", "keyword", "A function or function pointer"),
        ("Self", "keyword", "implementing type"),
        ("Vec", "std_item", "pub struct Vec<T"),
        ("`Vec::<u8>::push()`", "std_item", "pub fn push(&mut self, value: T)"),
        ("std::mem::transmute", "std_item", "Reinterprets the bits"),
        ("std::panic::set_hook", "std_item", "panic hook"),
        ("std::collections::hash_map::Entry", "std_item", "HashMap"),
        ("std::collections::btree_map::Entry", "std_item", "BTreeMap"),
        ("std::str::Split", "std_item", "struct Split"),
        ("Result", "std_item", "pub enum Result<T, E>"),
        ("io::Result", "std_item", "pub type Result<T>"),
        ("ErrorKind::NotFound", "std_item", "not found"),
        ("Iterator::next", "std_item", "fn next(&mut self) -> Option<Self::Item>\n```"),
        ("String::split", "std_item", "fn split<P: Pattern>"),
        ("File::write_all", "std_item", "entire buffer"),
        ("array::map", "std_item", "[U; N]"),
        ("u32::MAX", "std_item", "assert_eq!(u32::MAX, 4294967295);"),
        ("i8::checked_add", "std_item", "(i8::MAX - 2).checked_add(3), None"),
        ("AtomicU8::fetch_add", "std_item", "val: u8"),
        ("&str", "std_item", "String slices"),
        ("vec!", "std_item", "macro_rules! vec"),
        ("panic", "std_item", "Panics the current thread"),
        ("std::fmt", "std_item", "Formatting Parameters"),
    ],
)
def test_known_topic(server, topic, kind, words):
    reply = server.call("snippet_reference", topic=topic)
    assert (reply.status, reply.data["kind"]) == ("green", kind)
    assert words in reply.data["text"] and words in reply.text and reply.data["compiler"] in reply.text


@pytest.mark.parametrize(
    ("topic", "nearest"),
    [
        ("needles_return", "clippy::needless_return"),
        ("no-unwrap-in-domian", "no-unwrap-in-domain"),
        ("mtach", "match"),
        ("hashmap", "HashMap"),
        ("Vec::psh", "Vec::push"),
        ("std::hash::HashMap", "HashMap"),
    ],
)
def test_unknown_topic(server, topic, nearest):
    reply = server.call("snippet_reference", topic=topic)
    assert reply.is_error and reply.data["nearest"][0] == nearest and nearest in reply.text


@pytest.mark.parametrize("topic", ["Result", "push", "fn", "panic", "Entry"])
def test_every_namesake_leads_to_another_page(server, topic):
    reply = server.call("snippet_reference", topic=topic)
    others = [server.call("snippet_reference", topic=each) for each in reply.data["nearest"]]
    assert others and all(each.status == "green" and each.data["verdict"] != reply.data["verdict"] for each in others)


@pytest.mark.parametrize(
    "topic", ["E0006", "--help", "clippy::--version", "../../etc", "::", "<>", "RawVec", "(((", "é"]
)
def test_other_text_is_no_topic(server, topic):
    assert server.call("snippet_reference", topic=topic).status == "red"
