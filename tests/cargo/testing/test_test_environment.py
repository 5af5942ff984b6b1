"""A test that we start gets what cargo would give it: variables, folder and target runner."""

import os
import re
import subprocess

import pytest

from rust_ai_native.adapters.cargo.testing import binaries
from support.programs import cli
from support.projects import manifest, write
from support.suites import FAIL, PASS, lib

REPORTS = """
    //- build.rs
    fn main() { println!("cargo:rustc-env=FROM_SCRIPT=two words"); }
    //- src/bin/my-tool.rs
    fn main() {}
    //- src/lib.rs
    //! ```
    //! app::report("doctest");
    //! ```
    pub fn report(name: &str) {
        let mut lines: Vec<_> = std::env::vars_os().map(|pair| format!("{pair:?}")).collect();
        lines.push(format!("{:?}", std::env::current_dir()));
        std::fs::write(std::env::var("REPORT_TO").unwrap() + name, lines.join("\\n")).unwrap();
    }
    //- tests/it.rs
    #[test] fn reports() { app::report("test") }
    //- ../Cargo.toml
    [workspace]
    members = ["member"]
    resolver = "2"
    //- ../.cargo/config.toml
    [env]
    FROM_CONFIG = { value = "x", relative = true }
"""
RUNNER = '#!/bin/sh\necho "starting $2"\necho "$1" >>"$(dirname "$0")/../runs"\nshift\nexec "$@"\n'
NO_LOGFILE = '#!/bin/sh\ncase "$*" in *--logfile*) echo "unknown option" >&2; exit 2;; esac\nexec "$@"\n'


def host_platform():
    rustc = subprocess.run(["rustc", "-vV"], capture_output=True, text=True, check=True).stdout
    return rustc.partition("host: ")[2].split()[0]


@pytest.mark.parametrize("locale", ["", "C.UTF-8"])
def test_variables_and_folder_are_those_of_cargo(project, tmp_path, monkeypatch, locale):
    root = project(REPORTS, folder="my é/member").parent
    for name in ("LC_ALL", "LC_CTYPE", "RUSTUP_AUTO_INSTALL"):
        monkeypatch.delenv(name, raising=False)
    env = {"REPORT_TO": f"{tmp_path}/", "ODD-NAME": "a\nb=c", "CARGO_TERM_COLOR": "always", "LANG": locale}

    def reported(name):
        # Under its new layout, cargo 1.95 puts the folder of one unit on the library path, and another each time.
        text = re.sub(r"(?<=/debug/build/app/)\w+(?=/out:)", "UNIT", (tmp_path / name).read_text())
        return {line for line in text.splitlines() if "RUST_AI_NATIVE_CHILD" not in line}

    subprocess.run(["cargo", "test"], cwd=root, env=os.environ | env, check=True, capture_output=True)
    test, doctest = reported("test"), reported("doctest")
    assert cli(root, "cargo", "test", env=env).returncode == 0
    assert reported("test") == test and '("FROM_SCRIPT", "two words")' in test
    assert reported("doctest") == doctest


def test_the_runner_that_cargo_would_choose_starts_tests_and_doctests(project):
    root = project({"run.sh": RUNNER}, folder="my app")
    write(root, {"src/lib.rs": "//! ```\n//! assert!(true);\n//! ```\n" + lib(PASS)["src/lib.rs"]})
    (root / "run.sh").chmod(0o755)
    platform = host_platform()
    by_cfg = "[target.'cfg(unix)']\nrunner = ['./run.sh', 'by cfg']\n[target.'cfg(windows)']\nrunner = 'wine'\n"
    by_name = f"{by_cfg}[build]\ntarget = '{platform}'\n[target.{platform}]\nrunner = ['./run.sh', 'by-name']\n"
    variable = {f"CARGO_TARGET_{platform.upper().replace('-', '_')}_RUNNER": "./run.sh by-variable"}
    for config, env, expected in [(by_cfg, {}, "by cfg"), (by_name, {}, "by-name"), (by_name, variable, "by-variable")]:
        write(root, {".cargo/config.toml": config, "../runs": ""})
        done = cli(root, "cargo", "test", env=env)
        assert "green: 2 passed" in done.stderr
        assert (root / "../runs").read_text().splitlines() == [expected] * 2


def test_a_runner_that_refuses_the_record_still_gives_a_verdict_with_names(project):
    config = "[target.'cfg(all())']\nrunner = './run.sh'\n"
    root = project(lib(PASS, FAIL) | {"run.sh": NO_LOGFILE, ".cargo/config.toml": config})
    (root / "run.sh").chmod(0o755)
    done = cli(root, "cargo", "test", "--lib")
    assert "red: 1 passed, 1 failed" in done.stderr and "app t1 failed" in done.stderr


def test_an_example_that_does_not_compile_is_red_as_under_cargo(project):
    root = project({"Cargo.toml": manifest(), "examples/ex.rs": "fn main() { gone() }", **lib(PASS)})
    assert "E0425" in cli(root, "cargo", "test").stderr


@pytest.mark.quick
@pytest.mark.parametrize("recorder", [binaries.RECORDER, binaries.PORTABLE_RECORDER], ids=["native", "portable"])
def test_each_recorder_notes_every_variable_whole(recorder, tmp_path):
    env = {"A-B": "x\ny=z", "EMPTY": "", "RAW": os.fsdecode(b"\xff"), "RUST_AI_NATIVE_RECORDER": recorder.code}
    env["RUST_AI_NATIVE_RECORDING"] = str(tmp_path / "a file")
    for name in "ab":
        subprocess.run([*recorder.words, f"/my tests/{name}", "--flag"], env=env, check=True)
    entries = list(binaries.read_recording((tmp_path / "a file").read_bytes()))
    assert [executable for executable, _ in entries] == ["/my tests/a", "/my tests/b"]
    assert env.items() <= entries[1][1].items()
