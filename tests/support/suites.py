"""Rust tests that misbehave on purpose, and a project that is set up for the test gate."""

import json

from support.projects import files_of, write

BASELINE = "discipline/registry/tests-baseline.json"

WAITS = """
    //- src/lib.rs
    use std::{fs, io::Write, path::Path, thread::sleep, time::Duration};

    /// Notes that it began in `target/starts`, then waits for `target/go`.
    pub fn wait() {
        let mut open = fs::OpenOptions::new();
        let starts = open.create(true).append(true).open("target/starts");
        writeln!(starts.unwrap(), "started").unwrap();
        for _ in 0..12_000 {
            if Path::new("target/go").exists() {
                return;
            }
            sleep(Duration::from_millis(20));
        }
    }

    #[test]
    fn waits() {
        wait();
    }
"""


def starts(root):
    """How often the test of `WAITS` has begun."""
    path = root / "target/starts"
    return len(path.read_text().splitlines()) if path.exists() else 0


def release(root):
    (root / "target/go").touch()


def statuses(reply):
    """Of the floor's steps that ran."""
    return {step["name"]: step["status"] for step in reply.data["steps"] if step["status"] != "not run"}


def with_baseline(root, statuses=None):
    entries = [{"test": test, "status": status} for test, status in (statuses or {}).items()]
    return write(root, {BASELINE: json.dumps({"schema": 1, "entries": entries})})


def lib(*bodies, more=""):
    """A formatted library with a test `tN` for each body of one statement."""
    tests = [f"#[test]\nfn t{index}() {{\n    {body}\n}}\n" for index, body in enumerate(bodies)]
    return {"src/lib.rs": "\n".join(tests), **files_of(more)}


def kills_itself(signal):
    arguments = f'["-c", "kill -{signal} $PPID; sleep 5"]'
    return f'let _ = std::process::Command::new("sh")\n        .args({arguments})\n        .status();'


PASS = 'assert_eq!("1".parse(), Ok(1));'
FAIL = 'assert_eq!("1".parse(), Ok(2), "one is not two");'
NO_OTHER_STEPS = {
    "conform.toml": "".join(
        f'[[rust.floor_disable]]\nstep = "{step}"\nreason = "not under test"\n' for step in ("fmt", "clippy", "conform")
    )
}


def note_of(reply):
    """What a floor says of its `test` step."""
    return next(step["note"] for step in reply.data["steps"] if step["name"] == "test")
