import pytest


@pytest.mark.parametrize(
    ("source", "options", "status", "found"),
    [
        ("fn double(n: u8) -> u8 { n * 2 }", {}, "green", []),
        ("fn main() { let n = 1; }", {}, "green", ["unused_variables"]),
        ("fn main() {} fn spare() {}", {}, "green", ["dead_code"]),
        ("fn main() -> u8 { 0 }", {}, "red", ["E0277"]),
        ("// There is no fn main here.\nfn spare() {}", {}, "green", []),
        ("mod inner { pub fn main() {} }", {}, "green", []),
        ("fn twice(s: String) { drop(s); drop(s); }", {}, "red", ["E0382"]),
        ("fn one() -> u8 { 1 }\n#[test] fn t() { two(); }", {}, "red", ["E0425"]),
        ("#[cfg(all(test, unix))] fn t() { two(); }", {}, "red", ["E0425"]),
        ("#[cfg(not(test))] fn t() { two(); }", {}, "red", ["E0425"]),
        ("fn main() { let n = 1; }\n#[test] fn t() {}", {}, "green", ["unused_variables"]),
        ("use serde::Serialize;", {}, "red", ["E0432"]),
        ("fn gen() {}", {}, "red", [""]),
        ("fn async() {}", {"edition": 2015}, "green", []),
        ("fn one() -> u8 { return 1; }", {}, "green", []),
        ("fn one() -> u8 { return 1; }", {"clippy": True}, "green", ["clippy::needless_return"]),
        ("fn same(n: u8) -> bool { n == n }", {"clippy": True}, "red", ["clippy::eq_op"]),
        ("\ufefffn größe() -> u8 {\r\n    1\r\n}", {}, "green", []),
    ],
)
def test_verdict(server, source, options, status, found):
    reply = server.call("snippet_check", source=source, **options)
    assert (reply.status, [each["code"] for each in reply.data["diagnostics"]]) == (status, found), reply
    assert reply.is_error == (status == "red")
    assert reply.data["compiler"].startswith("rustc 1.") and reply.data["compiler"] in reply.text


def test_a_diagnostic_has_its_place_and_fix(server):
    reply = server.call("snippet_check", source="fn f() {\n    let n = 1;\n    n += 1; drop(&n);\n}")
    error = reply.data["diagnostics"][0]
    assert (error["code"], error["file"], error["line"], error["character"]) == ("E0384", "main.rs", 3, 4)
    assert error["fixes"][0]["edits"][0]["text"].startswith("mut ")
    assert "main.rs:3:5" in reply.text


def test_source_of_the_largest_size_arrives_whole(server):
    tail = '\nconst N: u8 = "";'
    reply = server.call("snippet_check", source="\n" * (256 * 1024 - len(tail)) + tail)
    assert reply.data["diagnostics"][0]["line"] == 256 * 1024 - len(tail) + 2


@pytest.mark.parametrize(
    ("tool", "arguments", "field"),
    [
        ("snippet_check", {"source": " \n"}, "source"),
        ("snippet_check", {"source": "/" * (256 * 1024 + 1)}, "source"),
        ("snippet_check", {"source": "fn f() {}", "edition": "2020"}, "edition"),
        ("snippet_check", {"source": "fn f() {}", "clippy": "yes"}, "clippy"),
        ("snippet_check", {"source": "fn f() {}", "root": "."}, "root"),
        ("snippet_run", {"source": "fn main() {}", "stdin": "x" * (1024 * 1024 + 1)}, "stdin"),
        ("snippet_reference", {"topic": "x" * 201}, "topic"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_are_refused(server, tool, arguments, field):
    reply = server.call(tool, **arguments)
    assert reply.status == "refused" and field in str(reply.data["issues"])
