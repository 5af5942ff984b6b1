"""An agent as its host shows it to the hooks, in Claude Code's form."""

import itertools
import json

from support.programs import cli
from support.projects import write

_CALLS = itertools.count()


class Agent:
    def __init__(self, root, session="one", *, flags=()):
        self.root, self.cwd, self.session, self.flags = root, root, session, flags
        self.send("SessionStart")

    def send(self, name, **fields):
        event = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.cwd), **fields}
        done = cli(self.cwd, "hook", *self.flags, stdin=json.dumps(event), env={"CLAUDE_PROJECT_DIR": str(self.root)})
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def writes(self, file, text, **fields):
        """As with a tool that names its file."""
        path = self.cwd / file
        write(path.parent, {path.name: text})
        return self.send("PostToolUse", tool_name="Write", tool_input={"file_path": str(path)}, **fields)

    def runs(self, action, command="make"):
        """`action` stands for what the shell does."""
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"call {next(_CALLS)}"}
        self.send("PreToolUse", **call)
        action()
        return self.send("PostToolUse", **call)

    def stops(self, name="Stop", **fields):
        return Stop(self.send(name, **fields))


class Stop:
    def __init__(self, answer):
        self.is_sent_back = answer.get("decision") == "block"
        self.reason = answer.get("reason", "")
        self.line = answer.get("systemMessage", "")
        self.is_silent = not answer
        assert "\n" not in self.line

    def __repr__(self):
        return f"Stop({self.reason!r}, {self.line!r})"
