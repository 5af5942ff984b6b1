"""How a hook asks the server that works ahead in a project what an edit broke: through files in the project's cache.

Each agent has one question at a time there, and the server puts its answer beside it.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.files import remove, write_atomic

T = TypeVar("T")
HOLD_SECS = 2.5
"""How long a hook waits for the answer. With its own start and end, it holds the agent for at most 3 s."""
_PART = "ahead"


class Question(Struct, frozen=True):
    asked_at: int
    before: dict[bytes, bytes | None]
    """What each edited file held, by its path from the root. `None` for a file that is new."""


class Answer(Struct, frozen=True):
    asked_at: int
    is_final: bool = True
    """Otherwise it only says that the answer will take longer than a hook waits."""
    problems: list[str] = []
    unchecked: list[str] = []


class Mailbox:
    def __init__(self, root: Path, name: str) -> None:
        self._question = project_folder(root) / _PART / f"{name}.question"
        self._answer = self._question.with_suffix(".answer")

    def question(self) -> Question | None:
        return _read(self._question, Question)

    def answer_to(self, question: Question) -> Answer | None:
        answer = _read(self._answer, Answer)
        return answer if answer and answer.asked_at == question.asked_at else None

    def ask(self, question: Question) -> None:
        write_atomic(self._question, msgspec.msgpack.encode(question), durable=False)

    def reply(self, answer: Answer) -> None:
        write_atomic(self._answer, msgspec.msgpack.encode(answer), durable=False)

    def empty(self) -> None:
        remove(self._question)
        remove(self._answer)


def mailbox_of(root: Path, session: str, subagent: str) -> Mailbox:
    return Mailbox(root, hashlib.sha256(ascii((session, subagent)).encode()).hexdigest()[:16])


def mailboxes_folder(root: Path) -> Path:
    return project_cache(root, _PART)


def open_servers_lock(root: Path) -> int:
    """The one server that works ahead in the project holds it."""
    return locks.open_file(mailboxes_folder(root) / "server")


def has_server(root: Path) -> bool:
    lock = project_folder(root) / _PART / "server"
    with suppress(OSError), locks.attempt(os.open(lock, os.O_RDONLY), shared=True) as is_free:
        return not is_free
    return False


def _read(file: Path, shape: type[T]) -> T | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(file.read_bytes(), type=shape)
    return None
