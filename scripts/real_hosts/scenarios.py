"""What the model does in each host, what it must be shown, and what the person must be told."""

import re
import subprocess

from real_hosts.model import IN_THE_BACKGROUND, STOP

VARIABLE = "PKG_CONFIG_PATH"
"""The project builds only with it, so the host must pass it to the server and to the hooks."""
GOOD = f"""\
const _: &str = env!("{VARIABLE}");

pub fn double(number: u32) -> u32 {{
    number * 2
}}

#[test]
fn doubles() {{
    assert_eq!(double(4), 8);
}}
"""
_BODY, _WRONG, _MENDED = "    number * 2", "    number * 3", "    2 * number"
_NINETY_ERRORS = "".join(f'\npub fn wrong_{number}() -> u32 {{\n    "{number}"\n}}\n' for number in range(90))
_SENT_BACK = ("Your changes make a check fail", "doubles")


class Scenario:
    """One run of a host. It ends with a stop, at which the model must be let go."""

    has_our_programs = True
    has_a_subagent = False

    def __init__(self, host, suite_secs):
        self.host, self.suite_secs = host, suite_secs
        self.library = host.project / "src/lib.rs"
        self.passed = []

    def prepare(self):
        """What a person does before they start the host."""

    def play_in_the_background(self):
        """What a subagent does meanwhile."""
        yield from ()

    def check(self, told, runs):
        """`told` is what the host showed the person, and `runs` what we ran, the latest first."""
        assert (runs[0]["tool"], runs[0]["status"]) == ("stop", "green"), f"the last run is no green stop: {runs[0]}"
        self.expect_told(told, "rust-ai-native: (in .*, )?passed: ")

    def expect_told(self, told, pattern):
        is_told = re.search(pattern, told)
        assert is_told or not self.host.shows_hook_messages, f"the person was not told `{pattern}`; see host.log"

    def expect(self, step, shown, *wanted):
        missing = [words for words in wanted if words not in shown]
        assert not missing, f"{step}: the model was not shown {missing}, but:\n{shown[-3000:]}"
        assert step == "listing" or self.host.cut_mark not in shown, f"{step}: the host cut the result:\n{shown}"
        self.passed.append(f"{step} {len(shown):,}")


class Everyday(Scenario):
    """The floor, a draft, a long suite, two breaking edits, and a stop on red."""

    def play(self):
        host, library, expect = self.host, self.library, self.expect
        listing = yield from host.listing()
        assert "tokens truncated" not in listing, "the host cut the listing"
        expect("listing", listing, "tcg_validate", "find_references", "cargo_check")

        expect("green floor", (yield from host.call("floor")), "all green")

        library.write_text(GOOD + _NINETY_ERRORS)
        expect("90 errors", (yield from host.call("floor", keep_going=True)), "floor: red", "E0308", "log")
        library.write_text(GOOD)

        shown = yield from host.call("tcg_validate", file="src/lib.rs", content=GOOD + _NINETY_ERRORS)
        expect("draft", shown, "90 error(s)", "E0308")

        pause = f"    std::thread::sleep(std::time::Duration::from_secs({self.suite_secs}));\n"
        library.write_text(GOOD.replace("    assert_eq", f"{pause}    assert_eq"))
        expect("long suite", (yield from host.call("floor")), "all green")
        library.write_text(GOOD)

        shown = yield from host.edit(library, _BODY, '    "twice"')
        expect("breaking edit", shown, "new problem", "E0308")
        shown = yield from host.shell("sed -i 's/\"twice\"/unknown/' src/lib.rs missing.rs")
        expect("edit by a failing command", shown, "new problem", "E0425")

        yield from host.edit(library, "    unknown", _WRONG)
        expect("stop on red", (yield STOP), *_SENT_BACK)
        yield from host.edit(library, _WRONG, _MENDED)


class Question(Scenario):
    """The model only reads, while the person's own work is red."""

    def prepare(self):
        self.library.write_text(GOOD.replace(_BODY, _WRONG))

    def play(self):
        self.expect("reading", (yield from self.host.shell("sed -n 4p src/lib.rs")), _WRONG.strip())

    def check(self, told, runs):
        assert not runs, f"something ran: {runs}"


class Worktree(Scenario):
    """The model breaks a test in a worktree, and not in the checkout where the host was started."""

    def prepare(self):
        self.folder = self.host.project / ".worktrees/fix"
        subprocess.run(["git", "worktree", "add", "--quiet", self.folder], cwd=self.host.project, check=True)

    def play(self):
        library = self.folder / "src/lib.rs"
        yield from self.host.edit(library, _BODY, _WRONG)
        self.expect("stop on red", (yield STOP), *_SENT_BACK)
        yield from self.host.shell(f"sed -i 's/number . 3/2 * number/' {library}")

    def check(self, told, runs):
        assert {run["root"] for run in runs} == {str(self.folder)}, f"something ran elsewhere: {runs}"
        super().check(told, runs)


class Subagent(Scenario):
    """A subagent breaks a test, and does not mend it. Its parent is sent back."""

    has_a_subagent = True

    def play(self):
        yield self.host.subagent("Edit", in_the_background=False)
        yield from self.host.edit(self.library, _BODY, _WRONG)
        shown = yield STOP
        if self.host.can_hold_a_subagent:
            self.expect("subagent's stop", shown, *_SENT_BACK)
            yield STOP
        self.expect("parent's stop", (yield STOP), *_SENT_BACK)
        yield from self.host.edit(self.library, _WRONG, _MENDED)


class Background(Scenario):
    """The parent stops while its subagent is still at work on a red tree. It is judged only when that has ended."""

    has_a_subagent = True

    def play(self):
        yield self.host.subagent(IN_THE_BACKGROUND, in_the_background=True)
        yield from self.host.shell("until grep -q 'number . 3' src/lib.rs; do sleep 1; done; sleep 5")
        shown = yield STOP
        assert _SENT_BACK[0] not in shown, "it was sent back while it waited for its subagent"
        self.expect("stop after the subagent's", (yield STOP), *_SENT_BACK)
        yield from self.host.edit(self.library, _WRONG, _MENDED)

    def play_in_the_background(self):
        yield from self.host.edit(self.library, _BODY, _WRONG)
        yield from self.host.shell("timeout 25 tail -f /dev/null")


class Missing(Scenario):
    """Someone who has not installed our programs works with the team's configuration."""

    has_our_programs = False

    def play(self):
        yield from self.host.edit(self.library, _BODY, _WRONG)
        self.expect("command", (yield from self.host.shell("sed -n 4p src/lib.rs")), _WRONG.strip())

    def check(self, told, runs):
        self.expect_told(told, "rust-ai-native.*not found")


SCENARIOS = {each.__name__.lower(): each for each in (Everyday, Question, Worktree, Subagent, Background, Missing)}
