"""An agent answers for what its own tool calls changed, and for nothing else."""

import subprocess
import time

import pytest

from rust_ai_native.adapters.project.changes import SETTLING_NS
from support.agents import Agent
from support.programs import commit_all, git
from support.projects import manifest, write
from support.suites import FAIL, PASS, lib, with_baseline

GOOD, BROKEN = lib(PASS)["src/lib.rs"], lib(FAIL)["src/lib.rs"]
ITEM, SPARE = "\npub fn more() {}\n", "\n#[allow(dead_code)]\nfn spare() {}\n"
FILES = {
    "Cargo.toml": manifest(extra="[lib]\ndoctest = false\n"),
    "src/lib.rs": "pub mod a;\npub mod b;\n",
    "src/a.rs": GOOD,
    "src/b.rs": GOOD,
    ".gitignore": "target\nCargo.lock\ntrees\n",
}


@pytest.fixture
def root(project):
    root = project(FILES)
    commit_all(root)
    return root


def append(path, text):
    path.write_text(path.read_text() + text)


def test_what_a_person_or_another_agent_changed_runs_nothing(root):
    write(root, {"src/a.rs": BROKEN})
    reader, writer = Agent(root, "reader"), Agent(root, "writer")
    write(root, {"src/new.rs": "not Rust"})
    reader.send("PreToolUse", tool_name="Bash", tool_use_id="refused by the person")
    append(root / "src/a.rs", SPARE)
    assert reader.runs(lambda: writer.writes("src/b.rs", BROKEN)) == {}
    assert reader.stops().is_silent and not (root / "target/debug").exists()


def test_work_that_was_undone_runs_nothing(root):
    append(root / "src/a.rs", SPARE)
    agent = Agent(root)
    agent.runs(lambda: git(root, "stash"))
    agent.runs(lambda: git(root, "stash", "pop"))
    assert agent.stops().is_silent


def test_an_older_failure_is_told_to_the_person_and_hides_no_new_one(root):
    write(root, {"src/a.rs": BROKEN + "\nfn unused() {}\n"})
    agent = Agent(root)
    agent.writes("src/a.rs", f"// A comment.\n{BROKEN}\nfn unused() {{}}\n")
    stop = agent.stops()
    assert not stop.is_sent_back and "red without the agent's work too: LINT src/a.rs" in stop.line
    assert "FAILED app a::t0" in stop.line
    agent.writes("src/b.rs", BROKEN)
    stop = agent.stops()
    assert "app b::t0 failed" in stop.reason and "app a::t0 failed" not in stop.reason


def test_two_authors_in_one_file(root):
    agent = Agent(root)
    append(root / "src/a.rs", SPARE)
    agent.runs(lambda: append(root / "src/a.rs", SPARE.replace("spare", "its_own")))
    append(root / "src/a.rs", SPARE.replace("spare", "later"))
    loosened = [line for line in agent.stops().reason.splitlines() if line.startswith("LOOSENED")]
    assert loosened == ["LOOSENED src/a.rs: new #[allow(dead_code)] on fn its_own"]


@pytest.fixture
def clone(root, tmp_path):
    """Its origin is a commit ahead, which has a loosening."""
    git(tmp_path, "clone", "-q", root, "clone")
    append(root / "src/a.rs", SPARE)
    commit_all(root)
    return tmp_path / "clone"


@pytest.mark.quick
def test_what_a_pull_or_a_change_of_branch_brought_runs_nothing(clone):
    agent = Agent(clone)
    agent.runs(lambda: git(clone, "pull", "-q", "--ff-only"))
    agent.runs(lambda: git(clone, "checkout", "-q", "-b", "older", "HEAD~"))
    agent.runs(lambda: git(clone, "checkout", "-q", "-"))
    assert agent.stops().is_silent


def test_its_own_commit_counts_beside_a_pull_in_the_same_call(clone):
    def edit_commit_and_pull():
        write(clone, {"src/a.rs": "// A first line.\n" + GOOD, "src/b.rs": BROKEN})
        commit_all(clone)
        git(clone, "commit", "-q", "--amend", "-m", "amended")
        git(clone, "pull", "-q", "--rebase")

    agent = Agent(clone)
    agent.runs(edit_commit_and_pull)
    stop = agent.stops()
    assert "FAILED app b::t0" in stop.reason and "loosened" not in stop.line


@pytest.mark.quick
def test_a_merge_that_stops_at_a_conflict_and_is_given_up(clone):
    def pull():
        with pytest.raises(subprocess.CalledProcessError):
            git(clone, "pull", "-q", "--no-rebase")

    append(clone / "src/a.rs", ITEM)
    commit_all(clone)
    agent = Agent(clone)
    agent.runs(pull)
    assert "<<<<" in (clone / "src/a.rs").read_text() and agent.stops().is_silent
    agent.runs(lambda: git(clone, "merge", "--abort"))
    assert agent.stops().is_silent


def test_work_in_a_worktree_that_one_call_made_and_committed(root):
    def work():
        git(root, "worktree", "add", "-q", "trees/job")
        commit_all(write(root / "trees/job", {"src/a.rs": BROKEN}))

    agent = Agent(root)
    agent.runs(work)
    stop = agent.stops()
    assert stop.is_sent_back and f"in {root}/trees/job," in stop.line


def test_work_that_was_merged_from_a_worktree_which_is_gone(root):
    git(root, "worktree", "add", "-q", "trees/job")
    agent = Agent(root)
    agent.writes("trees/job/src/a.rs", BROKEN)
    commit_all(root / "trees/job")
    agent.runs(lambda: (git(root, "merge", "-q", "job"), git(root, "worktree", "remove", "--force", "trees/job")))
    assert "FAILED app a::t0" in agent.stops().reason


def test_a_call_counts_only_in_the_checkouts_that_it_runs_in_or_names(root):
    git(root, "worktree", "add", "-q", "trees/job")
    agent = Agent(root)
    agent.cwd = root / "trees/job"
    agent.runs(lambda: write(root, {"src/a.rs": BROKEN}), f"cd {agent.cwd} && cargo test")
    assert agent.stops().is_silent
    agent.runs(lambda: write(root, {"src/b.rs": BROKEN}), "sed -i s/1/2/ '../../src/b.rs'")
    stop = agent.stops()
    assert "app b::t0 failed" in stop.reason and "app a::t0 failed" not in stop.reason


def test_a_subagent_answers_for_its_files_and_its_parent_for_all(root):
    agent = Agent(root)
    agent.writes("src/a.rs", BROKEN, agent_id="busy")
    running = [{"id": "busy", "type": "subagent", "status": "running"}]
    assert agent.stops(background_tasks=running).is_silent
    assert agent.stops("SubagentStop", agent_id="idle", background_tasks=running).is_silent
    assert agent.stops("SubagentStop", agent_id="busy", background_tasks=running).is_sent_back
    assert agent.stops(background_tasks=[{"id": "server", "type": "shell", "status": "running"}]).is_sent_back


@pytest.mark.parametrize("tool", ["Bash", "mcp__rust-ai-native__tidy"])
def test_a_call_that_failed_or_went_to_an_mcp_tool_counts_also_without_git(project, tool):
    root = project(FILES)
    agent = Agent(root)
    agent.send("PreToolUse", tool_name=tool, tool_input={"edits": 1})
    write(root, {"src/é.rs": b"\xef\xbb\xbf\r\n", "src/a.rs": b"\xef\xbb\xbffn f() { nope }\r\n"})
    said = agent.send("PostToolUseFailure", tool_name=tool, tool_input={"edits": 1})
    assert "E0425" in said["hookSpecificOutput"]["additionalContext"]
    assert "nope" in agent.stops().reason


def test_a_call_in_a_project_at_rest_starts_no_git_and_still_sees_a_new_file(root, tmp_path):
    log = tmp_path / "log"
    time.sleep(SETTLING_NS / 10**9)
    agent = Agent(root)
    agent.flags = ("--log-file", log)
    assert agent.runs(lambda: None) == {} and "child.started" not in log.read_text()
    assert "E0425" in agent.runs(lambda: write(root, {"src/bin/new.rs": "fn main() { nope }"}))["reason"]


@pytest.mark.parametrize(("turn", "is_its_own"), [("same", True), ("next", False)])
def test_an_mcp_call_that_codex_does_not_report_ends_with_the_next_event_of_its_turn(root, turn, is_its_own):
    agent = Agent(root)
    agent.send("PreToolUse", tool_name="mcp__rust_ai_native__tidy", tool_use_id="1", turn_id="same")
    write(root, {"src/a.rs": BROKEN})
    assert agent.stops(turn_id=turn).is_sent_back == is_its_own


def test_an_older_failure_is_looked_into_once_and_is_the_agents_if_it_comes_back(root, tmp_path):
    runs = tmp_path / "runs"
    counted = f'let _ = std::fs::create_dir_all(format!("{runs}/{{}}", std::process::id()));\n    {FAIL}'
    broken = lib(counted)["src/lib.rs"]
    with_baseline(write(root, {"src/a.rs": broken}))
    agent = Agent(root)
    for turn in range(2):
        agent.writes("src/b.rs", f"// Turn {turn}.\n{GOOD}")
        stop = agent.stops()
        assert not stop.is_sent_back and stop.line.count("a::t0") == 1
    assert len(list(runs.iterdir())) == 3
    write(root, {"src/a.rs": GOOD})
    agent.runs(lambda: write(root, {"src/a.rs": broken}))
    assert agent.stops().is_sent_back


def test_an_older_failure_is_known_in_a_doctest_and_with_inputs_that_the_root_does_not_show(tmp_path):
    files = {
        ".gitignore": "target\n*.txt\n",
        ".cargo/config.toml": '[env]\nWORD = "yes"\n',
        "app/Cargo.toml": '[package]\nname = "app"\nedition = "2024"\n',
        "app/word.txt": "no",
        "app/src/lib.rs": '/// ```\n/// assert_eq!(env!("WORD"), app::target());\n/// ```\n'
        'pub fn target() -> &\'static str {\n    include_str!("../word.txt")\n}\n',
    }
    commit_all(write(tmp_path / "top", files))
    agent = Agent(tmp_path / "top/app")
    agent.writes("src/lib.rs", files["app/src/lib.rs"] + ITEM)
    stop = agent.stops()
    assert not stop.is_sent_back and "too: FAILED app::doc src/lib.rs - target" in stop.line


def test_work_is_not_passed_while_a_persons_error_keeps_the_tests_from_running(root):
    write(root, {"src/a.rs": "pub fn f() {\n    half_written\n}\n"})
    agent = Agent(root)
    agent.writes("src/b.rs", BROKEN)
    stop = agent.stops()
    assert not stop.is_sent_back and "no verdict: test" in stop.line
    write(root, {"src/a.rs": GOOD})
    agent.writes("src/b.rs", BROKEN + ITEM)
    assert "FAILED app b::t0" in agent.stops().reason


def test_a_break_in_a_file_too_large_to_keep_is_not_taken_for_older(root):
    reads = lib('assert!(include_str!("data.txt").starts_with("yes"));')["src/lib.rs"]
    commit_all(write(root, {"src/a.rs": reads, "src/data.txt": "yes" * 10**6}))
    agent = Agent(root)
    agent.runs(lambda: write(root, {"src/data.txt": "no" * 10**6}))
    assert "FAILED app a::t0" in agent.stops().reason


@pytest.mark.quick
def test_what_a_change_of_branch_brings_as_crlf_or_behind_a_symlink_runs_nothing(root):
    (root / "src/link.rs").symlink_to("a.rs")
    commit_all(root)
    append(root / "src/a.rs", SPARE)
    commit_all(root)
    git(root, "config", "core.autocrlf", "true")
    agent = Agent(root)
    agent.runs(lambda: git(root, "checkout", "-q", "HEAD~"))
    assert b"\r\n" in (root / "src/a.rs").read_bytes() and agent.stops().is_silent


def test_the_lock_file_that_a_first_build_makes_is_no_work(root):
    (root / "Cargo.lock").unlink(missing_ok=True)
    agent = Agent(root)
    agent.runs(lambda: subprocess.run(["cargo", "generate-lockfile", "-q"], cwd=root, check=True))
    assert agent.stops().is_silent


def test_a_call_whose_start_is_not_on_record_claims_nothing(root):
    agent = Agent(root)
    agent.session = "never seen"
    write(root, {"src/a.rs": "fn f() { nope }"})
    assert "E0425" in agent.send("PostToolUse", tool_name="Bash")["reason"]
    assert agent.stops().is_silent


def test_a_project_that_one_call_made_is_its_work(tmp_path):
    (tmp_path / "new").mkdir()
    agent = Agent(tmp_path / "new")
    agent.runs(lambda: write(agent.root, FILES | {"src/a.rs": BROKEN}))
    assert "FAILED app a::t0" in agent.stops().reason


def test_each_of_two_writes_at_once_counts(root):
    agent = Agent(root)
    write(root, {"src/a.rs": GOOD + ITEM, "src/b.rs": BROKEN})
    for file in ("src/a.rs", "src/b.rs"):
        agent.send("PostToolUse", tool_name="Write", tool_input={"file_path": file})
    assert "FAILED app b::t0" in agent.stops().reason


def test_a_submodule_that_catches_up_in_a_later_call_runs_nothing(root, tmp_path):
    commit_all(write(tmp_path / "inner", {"a.rs": GOOD}))
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "inner", "inner")
    commit_all(root)
    commit_all(write(root / "inner", {"a.rs": BROKEN, "new.rs": ""}))
    commit_all(root)
    agent = Agent(root)
    agent.runs(lambda: git(root, "checkout", "-q", "HEAD~"))
    agent.runs(lambda: git(root, "submodule", "update", "-q"))
    assert agent.stops().is_silent
    agent.runs(lambda: write(root, {"inner/a.rs": BROKEN}))
    assert "passed" in agent.stops().line


def test_beside_the_workspace_only_rust_and_what_it_reads_is_checked(tmp_path):
    top = tmp_path / "top"
    commit_all(write(top, {f"{name}/{file}": text for name in ("app", "other") for file, text in FILES.items()}))
    agent = Agent(top / "app")
    write(top, {"web/page.js": "new"})
    created = {"tool_name": "Write", "tool_response": {"type": "create"}}
    agent.send("PostToolUse", tool_input={"file_path": "../web/page.js"}, **created)
    assert agent.stops().is_silent
    agent.writes("../other/src/a.rs", BROKEN)
    assert "FAILED app a::t0" in agent.stops().reason
