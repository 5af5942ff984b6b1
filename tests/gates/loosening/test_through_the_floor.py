"""What the real floor says was loosened, with builds of both sides where a macro or a build script decides."""

import os
import pty
import subprocess

from support.programs import HANG_SECS, cli, commit_all, executable, git
from support.projects import write

TWO = "pub fn two() -> u8 {\n    2\n}\n"
TEST = "#[test]\nfn is_two() {\n    assert_eq!(app::two(), 2);\n}\n"
TABLE = """\
macro_rules! cases {
    ($($name:ident: $value:expr,)*) => {$(
        #[test]
        fn $name() {
            assert!(app::two() < $value);
        }
    )*};
}

cases! {
    three: 3,
    four: 4,
}

#[cfg(checked)]
#[test]
fn gated() {}
"""
SCRIPT = """\
fn main() {
    println!("cargo::rustc-check-cfg=cfg(checked)");
    if std::env::var("OUT_DIR").is_ok() {
        println!("cargo::rustc-cfg=checked");
    }
}
"""


def answer_at_a_terminal(root, answers):
    ours, theirs = pty.openpty()
    os.write(ours, answers.encode())
    try:
        command = [executable(), "allow-loosening", "--base", "start"]
        return subprocess.run(command, cwd=root, stdin=theirs, capture_output=True, text=True, timeout=HANG_SECS)
    finally:
        os.close(ours)
        os.close(theirs)


def test_a_loosening_is_listed_is_red_on_request_and_can_be_allowed(project, serve):
    root = project({".gitignore": "target\n", "src/lib.rs": TWO, "tests/it.rs": TEST})
    host = serve(root)
    assert host.call("floor", no_loosening=True).status == "refused"
    commit_all(root)
    git(root, "branch", "start")
    assert host.call("floor", base="no-such-branch").status == "refused"

    write(root, {"src/lib.rs": TWO.replace("2", "3"), "tests/it.rs": TEST.replace("2", "3")})
    reply = host.call("floor", no_loosening=True)
    assert reply.status == "green" and reply.data["to_review"] == ["tests/it.rs: changed test is_two"]

    line = "tests/it.rs: test is_two no longer runs (#[ignore])"
    commit_all(write(root, {"tests/it.rs": "#[ignore]\n" + TEST + "\n#[test]\nfn other() {}\n"}))
    reply = host.call("floor", base="start")
    assert reply.status == "green" and f"LOOSENED {line}" in reply.text
    reply = host.call("floor", base="start", no_loosening=True)
    assert reply.status == "red" and reply.data["loosened"] == [line]

    assert "only a person" in cli(root, "allow-loosening", "--base", "start", stdin="y\n").stderr
    assert answer_at_a_terminal(root, "n\n").returncode == 1
    assert answer_at_a_terminal(root, "y\n").returncode == 0
    reply = host.call("floor", base="start", no_loosening=True)
    assert reply.status == "green" and f"ALLOWED {line}" in reply.text


def test_tests_that_a_macro_or_a_build_script_makes(project, serve):
    root = project({".gitignore": "target\n", "src/lib.rs": TWO, "tests/it.rs": TABLE, "build.rs": SCRIPT})
    commit_all(root)
    host = serve(root)
    write(root, {"tests/it.rs": TABLE.replace("three", "renamed")})
    assert host.call("floor", no_loosening=True).status == "green"

    write(root, {"tests/it.rs": TABLE.replace("    four: 4,\n", ""), "build.rs": SCRIPT.replace("is_ok", "is_err")})
    reply = host.call("floor", no_loosening=True)
    assert reply.status == "red" and reply.data["loosened"] == ["tests/it.rs: 2 tests no longer run: four, gated"]

    commit_all(write(root, {"src/lib.rs": "broken"}))
    write(root, {"src/lib.rs": TWO, "build.rs": SCRIPT})
    reply = host.call("floor", no_loosening=True)
    assert reply.status == "green" and "the base revision does not build" in reply.text


def test_adoption_is_quiet_unless_it_accepts_a_fault_that_came_with_it(project):
    untidy = "\npub fn one() -> u8 {\n    return 1;\n}\n"
    root = project({".gitignore": "target\n", "src/lib.rs": TWO + untidy, "tests/it.rs": TEST.replace("2", "3")})
    commit_all(root)
    assert cli(root, "init", "--adopt", "--specmark").returncode == 0
    done = cli(root, "floor", "--no-loosening")
    assert done.returncode == 0, done.stdout + done.stderr

    write(root, {"src/lib.rs": TWO.replace("2", "4") + untidy})
    done = cli(root, "floor", "--no-loosening")
    assert done.returncode == 1 and "failing-known app::it is_two" in done.stdout + done.stderr
