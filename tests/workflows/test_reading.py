"""From a workflow's text to its checks and gaps."""

import json
from textwrap import indent

import pytest

from rust_ai_native.adapters.workflows.expressions import Partial, expand, holds
from rust_ai_native.adapters.workflows.jobs import read_jobs
from rust_ai_native.adapters.workflows.model import UNKNOWN, Check, Context, Unreadable

pytestmark = pytest.mark.quick

ALIASES = {"lint": ["c", "--tests"], "xtask": ["run", "-p", "xtask", "--"], "loop": ["loop"], "test": ["publish"]}


def job_of(text, **context):
    workflow = f"on: push\njobs:\n  one:\n{indent(text, '    ')}\n"
    (job,) = read_jobs(workflow.encode(), Context(aliases=ALIASES, **context))
    return job


def seen(job):
    """The checks that can run, and the causes of the gaps."""
    return [" ".join(each.argv) for each in job.checks if each.can_run], sorted({each.cause for each in job.gaps})


def running(*scripts, **context):
    return job_of(f"steps: {json.dumps([{'run': each} for each in scripts])}", **context)


@pytest.mark.parametrize(
    ("script", "checks"),
    [
        ("cargo test # cargo doc", ["cargo test"]),
        ("cargo check \\\n  --lib &&\n cargo doc; typos", ["cargo check --lib", "cargo doc", "typos"]),
        ("set -e\ncargo install cargo-hack\nrustc --version\ncargo hack --all check", ["cargo hack --all check"]),
        ("rustup show || rustup toolchain install\nCARGO_TARGET_WASM32_RUNNER=w cargo test", ["cargo test"]),
        ("cargo lint -q", ["cargo check --tests -q"]),
        ("cargo --locked t", ["cargo test --locked"]),
        ("cargo-sort --check", ["cargo sort --check"]),
        ("cargo test '$(touch x); y'", ["cargo test $(touch x); y"]),
        ('export F="a b"\ncargo test $F "$F"x', ["cargo test a b a bx"]),
        ('echo "v=$(cat f)" >> $GITHUB_OUTPUT\ncargo build', ["cargo build"]),
    ],
)
def test_a_plain_script_is_read(script, checks):
    assert seen(running(script)) == (checks, [])


@pytest.mark.parametrize(
    "script",
    [
        *("./ci.sh", "make test", "cargo run", "cargo publish", "cargo xtask check", "cargo loop", "cargo", "cargo +a"),
        *("cargo fmt", "cargo clippy --fix", "cargo doc --open", "cargo update", "cargo sort", "typos -w"),
        *("cargo audit fix", "cargo deny init", "cargo hack --exclude check publish", "cargo hack --locked update"),
        *("cargo hack check --remove-dev-deps", "cargo hack check --version-range 1.60..", "cargo bench"),
        *("cargo check -Z minimal-versions", "cargo check --config x", "cargo build --target-dir=x"),
        *("cargo test | tee log", "cargo test || true", "cargo test > log", "cargo test &", "cargo test $(cat f)"),
        *("cargo test `f`", 'cargo test "$(cat f)"', "cargo test $UNSET", "cargo test *.rs", "cargo test 'open"),
        *("if true; then\ncargo test\nfi", "for f in a; do\ncargo test\ndone", "cat <<E\ncargo test\nE"),
        *("./wanted && cargo test", "source env\ncargo test", "pushd a\ncargo test", "cd $X\ncargo test"),
        *("cargo install --path .", "./app --version", "INSTA_UPDATE=always cargo test", "echo a || ./ci.sh"),
        *("cd ..\ncargo test", "cargo test --manifest-path /x/Cargo.toml", "cargo update -p a\ncargo test"),
        *(
            "RUSTC=x cargo test",
            "CARGO_TARGET_X_RUNNER='sh -c' cargo test --target x",
            "cargo test ${{ steps.a.outputs.b }}",
        ),
    ],
)
def test_anything_else_is_named_and_never_run(script):
    checks, causes = seen(running(script))
    assert not checks and causes and "nothing" not in causes


def test_variables_folder_and_toolchain():
    job = job_of(
        """\
env: {RUSTFLAGS: -D warnings, CARGO_TERM_COLOR: always, MSRV: 1.70, CASES: 9, MY_TOKEN: "${{ secrets.A }}"}
defaults: {run: {working-directory: rust/a}}
steps:
  - uses: dtolnay/rust-toolchain@stable
  - run: cargo check
  - run: cd ../b && A=1 cargo +${{ env.MSRV }} test
  - uses: dtolnay/rust-toolchain@0123456789012345678901234567890123456789 # nightly
  - run: echo "RUSTFLAGS=$RUSTFLAGS --cfg x" >> $GITHUB_ENV
  - {run: cargo build, working-directory: rust}""",
        root="rust",
    )
    assert not job.gaps and job.checks == [
        Check(("cargo", "check"), "a", None, {"CASES": "9"}, denies_warnings=True),
        Check(("cargo", "test"), "b", "1.70", {"CASES": "9", "A": "1"}, denies_warnings=True),
        Check(("cargo", "build"), ".", "nightly", {"RUSTFLAGS": "-D warnings --cfg x", "CASES": "9"}),
    ]


def test_a_toolchain_file_outranks_the_default():
    job = running("rustup default beta\ncargo check\ncargo +stable check", pins_toolchain=True)
    assert [each.toolchain for each in job.checks] == [None, "stable"]


@pytest.mark.parametrize(
    ("step", "check"),
    [
        (
            "{uses: EmbarkStudios/cargo-deny-action@v2, with: {command: check bans}}",
            "cargo deny --all-features check bans",
        ),
        ("{uses: crate-ci/typos@v1, with: {files: src, config: a.toml}}", "typos src --config=a.toml"),
        (
            "{uses: obi1kenobi/cargo-semver-checks-action@v2, with: {package: 'a, b'}}",
            "cargo semver-checks --package=a --package=b",
        ),
        ("{uses: actions-rs/cargo@v1, with: {command: test, args: --lib}}", "cargo test --lib"),
    ],
)
def test_the_usual_actions(step, check):
    assert seen(job_of(f"steps: [{{uses: actions/checkout@v4}}, {step}]")) == ([check], [])


MATRIX = """\
runs-on: ${{ matrix.os }}
strategy:
  matrix:
    os: [ubuntu-latest, windows-latest]
    f: [a, b, c]
    exclude: [{f: c}]
    include: [{f: b, more: --lib}, {os: ubuntu-latest, f: d}, {os: windows-latest, f: e}]
steps:
  - run: cargo test -F ${{ matrix.f }} ${{ matrix.more }}
  - {run: ./only.bat, if: runner.os == 'Windows'}"""
TEST = "steps: [{run: cargo test}]"


@pytest.mark.parametrize(
    ("text", "checks", "causes"),
    [
        (MATRIX, ["cargo test -F a", "cargo test -F b --lib", "cargo test -F d"], ["system"]),
        (f"runs-on: macos-14\n{TEST}", [], ["system"]),
        (f"strategy:\n  matrix: ${{{{ fromJSON(needs.a.outputs.b) }}}}\n{TEST}", [], ["expression"]),
        (f"if: needs.first.outputs.go && github.event_name != 'pull_request'\n{TEST}", ["cargo test"], []),
        (f"if: startsWith(github.ref, 'refs/tags')\n{TEST}", [], ["expression"]),
        (f"if: github.event_name == 'schedule'\n{TEST}", [], ["optional"]),
        (f"continue-on-error: true\n{TEST}", [], ["optional"]),
        (f"services: {{db: {{image: postgres}}}}\n{TEST}", [], ["setup"]),
        (f"env:\n  URL: ${{{{ secrets.URL }}}}\n{TEST}", [], ["expression"]),
        ("steps: [{run: cargo test, if: steps.a.outputs.b}]", [], ["expression"]),
        ("steps: [{run: cargo test, shell: python}]", [], ["script"]),
        ("steps: [{run: 'echo A=$(f) >> $GITHUB_ENV'}, {run: cargo test}]", [], ["expression", "script"]),
        ("steps: [{uses: some/action@v1}, {run: cargo test}]", ["cargo test"], ["script"]),
        ("uses: ./.github/workflows/other.yml", [], ["script"]),
        ("steps: [{run: echo done}]", [], ["nothing"]),
    ],
)
def test_a_job_s_surroundings(text, checks, causes):
    assert seen(job_of(text)) == (checks, causes)


def test_on_another_system_linux_checks_are_run_and_their_job_is_still_named():
    assert seen(job_of(f"runs-on: ubuntu-latest\n{TEST}", system="macOS")) == (["cargo test"], ["system"])


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("matrix.os == 'LINUX' && !matrix.absent", True),
        ("${{ matrix.absent == '' }}", True),
        ("matrix.n == 1 && (false || contains(matrix.os, 'inu'))", True),
        ("matrix.os != 'linux' && github.ref", False),
        ("failure()", False),
        ("github.ref || true", None),
        ("hashFiles('a')", None),
        ("matrix.n > 0", None),
        ("(" * 5000, None),
    ],
)
def test_conditions(condition, expected):
    assert holds(condition, {"matrix": {"os": "linux", "n": 1}, "github": Partial()}) is expected


def test_text():
    assert expand("${{ true && 'it''s' || 'b' }} ${{ secrets.a }}", {}) == f"it's {UNKNOWN}"


@pytest.mark.parametrize(
    ("trigger", "is_read"),
    [
        ("on: [push]", True),
        ('"on": pull_request', True),
        ("on:\n  pull_request:", True),
        ("on: {push: {branches: [main], tags: [v1]}}", True),
        ("on: {push: {tags: [v1]}}", False),
        ("on: {schedule: [{cron: x}]}", False),
        ("on:", False),
    ],
)
def test_triggers_with_anchors_a_bom_and_crlf(trigger, is_read):
    text = f"\ufeff{trigger}\njobs:\n  a: &a\n    steps:\n      - run: |\n          cargo doc\n  b: *a\n"
    jobs = read_jobs(text.replace("\n", "\r\n").encode(), Context())
    assert [seen(each) for each in jobs] == [(["cargo doc"], [])] * (2 if is_read else 0)


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"on: push\njobs:\n  a: b: c\n", 3),
        (b"on: push\n\xff", 2),
        (b"on: push\n\x00", 2),
        (b"on: push\njobs: [a]", 1),
        (b"on: push\njobs:\n  a:\n    steps: x", 4),
        (f"on: push\njobs:\n  a:\n    strategy:\n      matrix: {{a: &n {list(range(17))}, b: *n}}".encode(), 5),
        (b"on: push\n" + b"#" * 300_000, 2),
        (b"[" * 2_000, 1),
        (b"a: &a [*a]", 1),
        (ALIAS_BOMB.encode(), 2),
    ],
    ids=range(10),
)
def test_bad_input_is_named_with_its_line(content, line):
    with pytest.raises(Unreadable, match=f"^{line}: "):
        read_jobs(content, Context())
