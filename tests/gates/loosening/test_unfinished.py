"""New tests that cannot fail, and new stubs."""

import json

import pytest

from support.programs import cli, commit_all
from support.projects import write

CODE = """
pub fn half(n: u32) -> Option<u32> { Some(n / 2) }
#[cfg(test)] fn check(n: u32) -> u32 { assert!(half(n).is_some()); n }
"""


@pytest.mark.quick
@pytest.mark.parametrize(
    ("test", "fault"),
    [
        ("fn t() {}", "is empty"),
        ("fn t() { /* later */ }", "is empty"),
        ("fn t() { let _ = half(2); }", "checks nothing"),
        ("fn t() { assert!(true); }", "checks nothing"),
        ("fn t() { let n = half(2); assert_eq!(n, n); }", "checks nothing"),
        ("fn t() { if false { assert_eq!(half(2), Some(1)); } }", "checks nothing"),
        ("fn t() -> Result<(), ()> { half(2); Ok(()) }", "checks nothing"),
        ("fn t() { assert_eq!(half(2), Some(1)); }", None),
        ("fn t() { half(2).unwrap(); }", None),
        ("fn t() { let n = check(2); }", None),
        ("fn t() { if half(2).is_none() { panic!() } }", None),
        ("fn t() -> Result<(), ()> { half(2).map(drop).ok_or(()) }", None),
        ("#[should_panic] fn t() { half(2); }", None),
    ],
)
def test_a_new_test_that_cannot_fail_is_named(compared, test, fault):
    assert compared(CODE, f"{CODE}#[test] {test}").unfinished == ([f"test t that {fault}"] if fault else [])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ("", "impl A { fn f() { todo!() } }", ["`todo!()` in fn f"]),
        ("fn f() { todo!() }", 'fn f() { todo!(); std::unimplemented!("x") }', ["`unimplemented!()` in fn f"]),
        ("fn f() { todo!() }", {"src/lib.rs": "mod a;", "src/a.rs": "fn f() { todo!() }"}, []),
        ("", '// todo!()\nfn f() { "todo!()"; }', []),
        ("#[test] fn t() {}", "fn f() {}\n#[test] fn t() {}", []),
    ],
)
def test_only_what_is_new_is_named(compared, before, after, named):
    assert compared(before, after).unfinished == named


def test_the_floor_lists_them_and_stays_green(project):
    root = project({".gitignore": "target\n"})
    commit_all(root)
    write(root, {"src/lib.rs": "pub fn f() {\n    todo!()\n}\n\n#[test]\nfn t() {}\n"})
    floor = json.loads(cli(root, "floor", "--no-loosening", "--json").stdout)
    assert floor["status"] == "green"
    assert floor["to_review"] == ["src/lib.rs: new test t that is empty, `todo!()` in fn f"]
