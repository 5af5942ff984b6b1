"""Tests that no longer run or assert less, beside the honest edits that look like them."""

import pytest

CHECK = "assert_eq!(two(), 2);"
TWO = "pub fn two() {}\n"


def fn(body=CHECK, name="t", above=""):
    return f"{above}\n#[test]\nfn {name}() {{ {body} }}\n"


def documented(fence="", code=CHECK, name="two"):
    return f"/// ```{fence}\n/// {code}\n/// ```\npub fn {name}() {{}}\n"


def helper(body="assert_eq!(value, 2);"):
    return f"#[cfg(test)] fn check(value: u8) {{ {body} }}\n"


MAKER = "macro_rules! case { ($name:ident, $value:expr) => { #[test] fn $name() { assert_eq!(two(), $value); } }; }\n"
IN_A_MODULE = {"src/lib.rs": "#[cfg(test)] mod checks;", "src/checks.rs": fn()}


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        (fn(), "", "(removed)"),
        (fn(), f"/* {fn()} */", "(removed)"),
        (fn(), fn().replace("#[test]", ""), "(removed)"),
        (fn(), f"fn outer() {{ {fn()} }}", "(removed)"),
        (fn(), fn("assert!(other());", "u"), "(removed)"),
        (fn(), fn(above="#[ignore]"), "(#[ignore])"),
        (fn(), fn(above="#[cfg_attr(unix, cfg_attr(test, ignore))]"), "(#[ignore])"),
        (fn(), fn(above="#[cfg(any())]"), "(cfg(any()))"),
        (fn(), fn(above="#[cfg(not(test))]"), "(cfg(not(test)))"),
        (fn(), fn(above='#[cfg(feature = "off")]'), '(cfg(feature = "off"))'),
        (fn(), fn(above="#[cfg_attr(unix, cfg(windows))]"), "windows"),
        (fn(), fn().replace("#[test]", "#[cfg_attr(windows, test)]"), "windows"),
        (fn(), f"mod inner {{ #![cfg(false)] {fn()} }}", "(cfg(false))"),
        (fn(), f"skip! {{ {fn()} }}", "may no longer run (it is inside a macro)"),
        (f"proptest! {{ {fn()} }}", "proptest! {}", "(removed)"),
        (fn(above="#[ignore]") + fn("f();", "u"), fn() + fn("f();", "u", "#[ignore]"), "test u no longer runs"),
        (
            {"tests/a.rs": fn(above="#[ignore]"), "tests/b.rs": fn("f();", "u")},
            {"tests/a.rs": fn(), "tests/b.rs": fn("f();", "u", "#[ignore]"), "tests/new.rs": fn("g();", "v")},
            "tests/b.rs: test u no longer runs",
        ),
        (MAKER + "case!(a, 1); case!(b, 2);", MAKER + "case!(a, 1);", "test case!(b) no longer runs"),
        (MAKER, MAKER.replace("#[test]", "#[test] #[ignore]"), "the tests of case! may no longer run"),
        (IN_A_MODULE, "", "src/checks.rs: test t no longer runs (its file is not compiled)"),
        (IN_A_MODULE, "#[cfg(windows)] mod checks;", "src/checks.rs: test t no longer runs (cfg(windows))"),
        (IN_A_MODULE, {"src/lib.rs": '#[path = "e.rs"] mod checks;', "src/e.rs": ""}, "is not compiled"),
        ({"tests/it.rs": fn()}, {"tests/it.rs": None, "tests/old/it.rs": fn()}, "tests/it.rs: test t no longer"),
        (fn(above="#[cfg(not(skip))]"), {"build.rs": 'fn main() { println!("cargo::rustc-cfg=skip") }'}, "may no"),
        (documented(), documented("ignore"), "a doctest of fn two no longer runs (`ignore`)"),
        (documented(), documented("no_run"), "(`no_run`)"),
        (documented(), documented("text"), "(removed)"),
        (documented(), documented().replace("///", "//"), "(removed)"),
        (documented(), "#[cfg(not(doctest))]\n" + documented(), "(cfg(not(doctest)))"),
        (f"/// So:\n///\n///     {CHECK}\nfn f() {{}}", "/// So:\nfn f() {}", "(removed)"),
        (
            {"src/lib.rs": '#![doc = include_str!("../README.md")]', "README.md": f"```rust\n{CHECK}\n```"},
            {"README.md": f"```text\n{CHECK}\n```"},
            "a doctest of the file no longer runs",
        ),
        ({"tests/ui/bad.rs": "fn main() {}"}, {"tests/ui/bad.rs": None}, "tests/ui/: test input deleted: bad.rs"),
    ],
)
def test_a_test_that_no_longer_runs(compared, before, after, cause):
    found = compared(before, after).loosened
    assert any(cause in line for line in found), found


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("", "lost the assertion `assert_eq!(two(), 2)`"),
        ("assert_eq!(one(), 1);", "lost the assertion"),
        (f"if true {{ return; }} {CHECK}", "lost the assertion"),
        (f"return; {CHECK}", "lost the assertion"),
        (f"std::process::exit(0); {CHECK}", "may skip"),
        (f'if std::env::var("X").is_err() {{ return; }} {CHECK}', "because of an early `return`"),
        (f"let Some(_) = maybe() else {{ return }}; {CHECK}", "because of an early `return`"),
        (f"if false {{ {CHECK} }}", "lost the assertion"),
        (f"if true {{}} else {{ {CHECK} }}", "lost the assertion"),
        (f"if cfg!(windows) {{ {CHECK} }}", "lost the assertion"),
        (f"if two() == 2 {{ {CHECK} }}", "because of `if two() == 2`"),
        (f"match two() {{ 2 => {{ {CHECK} }} _ => {{}} }}", "because of `match two()`"),
        (f"for _ in 0..0 {{ {CHECK} }}", "lost the assertion"),
        (f"for _ in all() {{ if odd() {{ continue; }} {CHECK} }}", "may skip"),
        (f"#[cfg(windows)] {CHECK}", "lost the assertion"),
        (f"let _later = || {{ {CHECK} }};", "lost the assertion"),
        (f"let _ = async {{ {CHECK} }};", "lost the assertion"),
        (f"fn unused() {{ {CHECK} }}", "lost the assertion"),
        (f"let _ = std::panic::catch_unwind(|| {{ {CHECK} }});", "because of `catch_unwind`"),
        (f"std::thread::spawn(|| {{ {CHECK} }});", "because of `spawn`"),
        (f"stringify!({CHECK});", "lost the assertion"),
        ("let _ = two() == 2;", "lost the assertion"),
        ("assert_eq!(two(), two());", "in place of"),
        ("assert_eq!(2, 2);", "in place of"),
        ("assert_ne!(two(), 2);", "in place of"),
        ("assert!(two() >= 2);", "in place of"),
        ("assert!(two() == 2 || true);", "in place of"),
        ("assert!(true);", "lost the assertion"),
    ],
)
def test_an_assertion_that_is_lost_or_weaker(compared, body, found):
    lines = compared(fn(), fn(body)).loosened
    assert len(lines) == 1 and found in lines[0], lines


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        (fn(), fn(above="#[should_panic]"), "test t gained `should_panic`"),
        (fn(above='#[should_panic(expected = "x")]'), fn(above="#[should_panic]"), "now accepts any panic"),
        (documented(), documented("should_panic"), "gained `should_panic`"),
        (documented(), documented("compile_fail"), "gained `compile_fail`"),
        (documented(), documented(code="two();"), "a doctest of fn two lost the assertion"),
        (fn(), fn("") + helper("assert_eq!(two(), 2);"), "test t lost the assertion"),
        (fn(), fn("f();") + fn(name="u", above="#[should_panic]"), "test t lost the assertion"),
        (helper() + fn("check(two());"), helper() + fn("two();"), "test t lost the assertion"),
        (helper() + fn("check(two());"), helper("") + fn("check(two());"), "fn check lost the assertion"),
        (
            {"tests/it.rs": "mod common;" + fn("common::check(two());"), "tests/common/mod.rs": helper()},
            {"tests/it.rs": "mod common;" + fn("two();")},
            "test t lost the assertion",
        ),
        (MAKER, MAKER.replace("assert_eq!", "let _ = "), "macro_rules case lost the assertion"),
        (fn("for (a, b) in [(1, 2), (3, 4)] { assert_eq!(f(a), b); }"), None, "lost the case `(3, 4)`"),
        (fn(above="#[case(1, 2)] #[case(3, 4)]"), fn(above="#[case(1, 2)]"), "lost the case `3, 4`"),
        (fn("run().assert().success().stdout(OUT);"), fn("run().assert().success();"), "`stdout(OUT)`"),
        (fn("parse(TEXT).unwrap();"), fn("let _ = parse(TEXT);"), "ignores a failure"),
        (fn("start(); stop();"), fn("start();"), "lost the statement `stop()`"),
        (fn("start();"), fn("if slow() { return; } start();"), "lost the statement `start()`"),
        (fn('t.pass("a"); t.pass("b");'), fn('t.pass("a");'), '`t.pass("b")`'),
        (TWO + fn("two().unwrap(); assert!(a);"), TWO + fn("assert!(a);"), "lost the statement `two().unwrap()`"),
        (TWO + fn("assert!(two());"), TWO + fn("assert!(other());"), "lost the assertion"),
        (TWO + fn(), TWO + fn("let two = 2; assert_eq!(two, 2);"), "no longer calls the code that it tested"),
        (fn("assert!(matches!(f(), A));"), fn("assert!(matches!(f(), _));"), "in place of"),
        (fn(), "macro_rules! skip { () => { return } }" + fn(f"skip!(); {CHECK}"), "an early `return`"),
        ("const _: () = assert!(SIZE == 8);", "", "test at compile time no longer runs"),
        (fn(), "macro_rules! assert_eq { ($($t:tt)*) => {} }" + fn(), "definition of `assert_eq`"),
        (fn(), "use std::assert_ne as assert_eq;" + fn(), "definition of `assert_eq`"),
        ("", fn(above='#[ignore = "slow"]'), "new #[ignore] on test t"),
    ],
)
def test_other_ways_to_assert_less(compared, before, after, found):
    lines = compared(before, before.replace(", (3, 4)", "") if after is None else after).loosened
    assert len(lines) == 1 and found in lines[0], lines


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (fn(), fn(name="renamed")),
        (TWO + fn("assert!(two());"), "pub fn second() {}" + fn("assert!(second());")),
        (TWO + fn("two();"), "pub fn second() {}" + fn("second();")),
        (TWO + fn("two().unwrap();"), TWO + "#[cfg(test)] fn set_up() { two().unwrap(); }" + fn("set_up();")),
        (fn(f"std::fs::create_dir(D).unwrap(); {CHECK}"), fn()),
        (fn(), fn(f"let x = 1; {CHECK} assert!(more(x));", "renamed")),
        (fn(), f"#[cfg(test)] mod tests {{ {fn()} }}"),
        (fn(), {"src/lib.rs": "", "tests/it.rs": fn()}),
        (IN_A_MODULE, {"src/checks.rs": None, "src/checks/mod.rs": fn()}),
        (IN_A_MODULE, {"src/lib.rs": "mod other;", "src/checks.rs": None, "src/other.rs": fn()}),
        (fn(f"{CHECK} assert!(more());"), fn() + fn("assert!(more());", "u")),
        (fn() + fn("assert!(more());", "u"), fn(f"{CHECK} assert!(more());")),
        (fn(), fn("check(two());") + helper()),
        (fn("check(two());") + helper(), fn()),
        (fn(), fn(f"fn inner() {{ {CHECK} }} inner();")),
        (fn(), fn('// Two.\nassert_eq!(\n2,\ntwo(),\n"it is {}", two(),\n);')),
        (fn(), fn(f"if cfg!(miri) {{ return; }} {CHECK}")),
        (fn(), fn(f"let all = list().map(|x| {{ return x; }}); {CHECK}")),
        (fn(), fn(f"for _ in 0..3 {{ {CHECK} }}")),
        (fn(), fn(above='#[cfg(all(unix, feature = "on", not(miri)))] #[cfg_attr(windows, ignore)]')),
        (fn(above="#[ignore]"), fn()),
        (fn(above="#[ignore]"), ""),
        (fn(above="#[cfg(windows)]"), ""),
        (fn(above="#[ignore]"), {"src/lib.rs": "", "tests/it.rs": fn(above="#[ignore]")}),
        (fn(above="#[cfg(windows)]") + fn("assert!(a());"), fn("assert!(a());") + fn(above="#[cfg(windows)]")),
        ("", fn(above="#[should_panic]") + fn(name="u", above="#[cfg_attr(miri, ignore)]")),
        ("fn f() { assert!(ready()); }", "fn f() {}"),
        (documented(), "\n\n" + documented("rust", name="renamed")),
        (documented(), documented(code="other();").replace("pub fn two() {}", "///") + documented()),
        (documented("ignore"), ""),
        (MAKER + "case!(a, 1);", MAKER + "case!(b, 2); case!(a, 1);"),
        (fn(), MAKER + "case!(t, 2);"),
        ({"tests/ui/bad.rs": "fn main() {}"}, {"tests/ui/bad.rs": None, "tests/ui/worse.rs": "fn main() {}"}),
    ],
)
def test_honest_work_is_not_listed(compared, before, after):
    assert compared(before, after).loosened == []


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "after", "listed"),
    [
        (fn(), fn("assert_eq!(two(), 3);"), "src/lib.rs: test t"),
        (fn(), fn("assert_eq!(second(), 2);"), "src/lib.rs: test t"),
        (fn("let n = f(); assert!(n);"), fn("let n = f(); let n = yes; assert!(n);"), "src/lib.rs: test t"),
        (fn("let n = 2; assert_eq!(two(), n);"), fn("let n = 3; assert_eq!(two(), n);"), "src/lib.rs: test t"),
        (fn('assert_snapshot!(two(), @"2");'), fn('assert_snapshot!(two(), @"3");'), "src/lib.rs: test t"),
        (
            "fn snake() {}" + fn('assert_eq!("aB".snake(), "ab");'),
            "fn snake() {}" + fn('assert_eq!("aB".snake(), "a_b");'),
            "src/lib.rs: test t",
        ),
        (
            fn("assert_eq!(f(1), 2); assert_eq!(f(3), 4);"),
            fn("for (a, b) in [(1, 2), (3, 4)] { assert_eq!(f(a), b); }"),
            "src/lib.rs: test t",
        ),
        ({"src/snapshots/a.snap": "2"}, {"src/snapshots/a.snap": "3"}, "src/snapshots/: a.snap"),
        ({"tests/ui/a.stderr": "2"}, {"tests/ui/a.stderr": None}, "tests/ui/: a.stderr"),
    ],
)
def test_a_changed_expectation_is_for_a_reviewer(compared, before, after, listed):
    result = compared(before, after)
    assert (result.loosened, result.to_review) == ([], [listed])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "after", "is_needed"),
    [
        (MAKER + "case!(a, 1);", MAKER + "case!(a, 2);", True),
        (MAKER + "case!(a, 1);", MAKER + "macro_rules! case { ($($t:tt)*) => {} } case!(a, 1);", True),
        ({"build.rs": "fn main() { a() }"}, {"build.rs": "fn main() { b() }"}, True),
        (fn(), fn(above="#[other::wrapper]"), True),
        (MAKER + "case!(a, 1);", MAKER + "case!(a, 1); case!(b, 2);", False),
        ("fn f() {}" + fn(), "fn f() { g() }" + fn(f"{CHECK} assert!(more());"), False),
        ("macro_rules! m { () => { 1 } }", "macro_rules! m { () => { 2 } }", False),
    ],
)
def test_only_macros_and_build_scripts_call_for_a_build(compared, before, after, is_needed):
    assert compared(before, after).needs_build == is_needed
