"""The hook after an edit, with a server that works ahead."""

import subprocess

from rust_ai_native.adapters.hosts.hooks.mailbox import mailbox_of
from rust_ai_native.adapters.project.paths import CLIPPY_BASELINE
from rust_ai_native.supervisor.cache import project_folder
from support.agents import Agent
from support.programs import eventually
from support.projects import write

WRONG = "\npub fn wrong() -> u32 {\n    true\n}\n"
ALSO_WRONG = "\npub fn also_wrong() -> u32 {\n    missing\n}\n"
UNUSED = "\nfn unused() {}\n"


def said(answer):
    return answer.get("reason") or answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def has_question(root):
    return any(project_folder(root).glob("ahead/*.question"))


def in_the_end(agent, answer):
    """What the agent is told of an edit, at once or with its later calls."""
    told = [] if "still compiling" in said(answer) else [said(answer)]
    while has_question(agent.root):
        told.append(said(agent.runs(lambda: None)))
    return "".join(told)


def test_new_errors_come_from_the_work_ahead_and_old_ones_and_warnings_are_not_told(built):
    agent, text = Agent(built.root), built.next_text()
    built.serve()

    def writes(file, text):
        return in_the_end(agent, agent.writes(file, text))

    assert "E0308" in writes("src/lib.rs", text + WRONG)
    second = writes("src/lib.rs", text + WRONG + ALSO_WRONG)
    assert "E0425" in second and "E0308" not in second
    assert "an older error may hide" in writes("src/lib.rs", text + ALSO_WRONG)
    assert writes("src/lib.rs", text + UNUSED) == ""
    assert "cargo does not compile src/loose.rs" in writes("src/loose.rs", WRONG)
    assert "cargo does not compile tests/off.rs" in writes("tests/off.rs", "#![cfg(windows)]\n" + WRONG)
    assert not (project_folder(built.root) / "shadow").exists()


def test_an_error_from_before_the_server_is_not_blamed_on_the_first_edit(built):
    write(built.root, {"src/lib.rs": (text := built.next_text() + WRONG)})
    agent = Agent(built.root)
    built.serve()
    told = in_the_end(agent, agent.writes("src/lib.rs", text + ALSO_WRONG))
    assert "E0425" in told and "E0308" not in told


def test_a_late_error_goes_out_once_with_a_later_call_of_the_same_agent(built):
    agent, other = Agent(built.root), Agent(built.root, "two")
    built.serve()
    (built.outside / "hold").touch()
    assert "still compiling" in said(agent.writes("src/lib.rs", built.next_text() + WRONG))
    built.release()
    assert eventually(lambda: built.runs()[0]["status"] == "red")

    assert other.runs(lambda: None) == {}
    assert "E0308" in eventually(lambda: said(agent.runs(lambda: None)))
    assert agent.runs(lambda: None) == {}


def test_a_late_error_that_the_next_edit_mends_is_not_told(built):
    agent = Agent(built.root)
    built.serve()
    (built.outside / "hold").touch()
    agent.writes("src/lib.rs", built.next_text() + WRONG)
    mended = agent.writes("src/lib.rs", built.next_text())
    built.release()
    assert in_the_end(agent, mended) == ""


def test_a_late_error_is_told_once_to_an_agent_that_only_edits(built):
    agent, text = Agent(built.root), built.next_text() + WRONG
    built.serve()
    told, mailbox = [], mailbox_of(built.root, agent.session, "")
    for number in range(3):
        (built.outside / "hold").touch()
        told.append(said(agent.writes("src/lib.rs", f"{text}// {number}\n")))
        built.release()
        assert eventually(lambda: (answer := mailbox.answer_to(mailbox.question())) and answer.is_final)
    assert ["E0308" in each for each in told] == [False, True, False]


def test_an_edit_is_checked_while_a_shells_cargo_goes_on(built):
    waits = 'fn main() { println!("waiting"); std::io::stdin().lines().count(); }'
    declared = (built.root / "Cargo.toml").read_text() + '[[test]]\nname = "waits"\nharness = false\n'
    agent = Agent(write(built.root, {"tests/waits.rs": waits, "Cargo.toml": declared}))
    built.serve()
    argv = ["cargo", "test", "--test=waits"]
    with subprocess.Popen(argv, cwd=built.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        assert shell.stdout.readline()
        assert "E0308" in in_the_end(agent, agent.writes("src/lib.rs", built.next_text() + WRONG))


def test_without_clippy_code_that_the_tests_do_not_build_is_checked_too(built):
    write(built.root, {"rust-ai-native.toml": '[disabled]\nclippy = "not used"\n', "src/main.rs": "fn main() {}\n"})
    agent = Agent(built.root)
    built.serve()
    assert "E0308" in in_the_end(agent, agent.writes("src/main.rs", "fn main() {}\n#[cfg(not(test))]" + WRONG))


def test_an_old_error_of_clippys_own_hides_nothing(built):
    text = built.next_text() + "\npub fn same(x: u8) -> bool {\n    x == x\n}\n"
    agent = Agent(write(built.root, {"src/lib.rs": text, "src/main.rs": "fn main() {\n    app::number();\n}\n"}))
    built.serve()
    assert in_the_end(agent, agent.writes("src/lib.rs", text + UNUSED)) == ""
    assert "E0425" in in_the_end(agent, agent.writes("src/lib.rs", text.replace("fn number", "fn renamed")))


def test_a_denied_lint_is_an_error_under_a_clippy_baseline_too(built):
    text = "#![deny(dead_code)]\n" + built.next_text()
    agent = Agent(write(built.root, {"src/lib.rs": text, CLIPPY_BASELINE: '{"schema": 1, "warnings": {}}'}))
    built.serve()
    assert "dead_code" in in_the_end(agent, agent.writes("src/lib.rs", text + UNUSED))


def test_the_hook_checks_by_itself_once_the_server_is_gone(built):
    agent, host = Agent(built.root), built.serve()
    (built.outside / "hold").touch()
    agent.writes("src/lib.rs", built.next_text() + WRONG)
    host.close()
    built.release()
    assert "E0308" in said(agent.runs(lambda: None))


def test_where_nothing_is_built_the_server_asks_the_shadow(unbuilt):
    agent = Agent(unbuilt.root)
    unbuilt.serve()
    assert "E0308" in in_the_end(agent, agent.writes("src/lib.rs", unbuilt.next_text() + WRONG))
    assert not (unbuilt.root / "target").exists()
