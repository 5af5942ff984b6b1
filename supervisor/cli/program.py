"""An executable: finding the command that a command line names, and its help."""

import argparse
import os
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.supervisor import NAME, VERSION
from rust_ai_native.supervisor.cli.options import GeneralOptions
from rust_ai_native.supervisor.cli.parsing import Parser
from rust_ai_native.supervisor.cli.performing import perform, tell_failure
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.runs.rules import Rules, Snapshot
from rust_ai_native.supervisor.tools.declare import Tool
from rust_ai_native.supervisor.tools.decoding import decode
from rust_ai_native.supervisor.tools.fields import Arguments, Place, parameters_of


class StreamCommand(Struct, frozen=True, kw_only=True):
    """A command that is not a tool, since it owns stdin or stdout for as long as it runs."""

    words: str
    doc: str
    example: str = ""
    arguments: type[Arguments] | None = Arguments
    """Its own flags, beside the root's and the logs'. With `None` it takes nothing at all, and anything exits 1."""
    rooted: bool = True
    """If not, it is given the folder as named, and finds its projects by itself."""
    main: Callable[..., int]
    """`main(root, args)` gives the exit code. It may raise a `Refusal`."""

    @property
    def commands(self) -> tuple[str]:
        return (self.words,)


class _Spelling(Struct, frozen=True):
    """One way to name a command, such as `conform check` or `specmap --check`."""

    words: tuple[str, ...]
    selector: str | None
    """The flag that tells it from other commands with the same words."""
    command: Tool | StreamCommand

    @classmethod
    def of(cls, text: str, command: Tool | StreamCommand) -> "_Spelling":
        words, _, selector = text.partition(" --")
        return cls(tuple(words.split()), f"--{selector}" if selector else None, command)

    @property
    def parts(self) -> tuple[str, ...]:
        return (*self.words, self.selector) if self.selector else self.words


class Program(Struct, frozen=True, kw_only=True):
    name: str
    summary: str
    example: str
    commands: Callable[[], Iterable[Sequence[Tool | StreamCommand]]]
    """In groups, each imported only if no earlier one has the command. Those that share a first word share a group."""
    snapshot: Snapshot | None = None
    find_root: Callable[[Path], Path] = lambda folder: folder
    """The project that a folder stands for."""
    prefix: str | None = None
    """The word that this executable stands for: `rust-ai-native-conform` is `rust-ai-native conform`."""
    root_flag: str = "--path"
    leading: tuple[str, ...] = ("--path",)
    """The flags, each with a value, that may come before the command's words."""

    def main(self, argv: list[str]) -> int:
        spelling, rest = self._find(argv)
        command = spelling.command
        prog = " ".join([self.name, *spelling.parts])
        try:
            if isinstance(command, Tool):
                return self._run_tool(command, Parser(prog, self._doc(spelling), command.example), rest)
            return self._run_stream_command(command, Parser(prog, command.doc, command.example), rest)
        except BrokenPipeError:
            # Otherwise Python would flush stdout once more at exit, and print a second error.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            return 1
        except (Refusal, OSError) as error:
            return tell_failure(refused(error))
        except KeyboardInterrupt:
            return tell_failure(refused(Refusal("interrupted")))

    def _run_tool(self, tool: Tool, parser: Parser, argv: list[str]) -> int:
        parameters = tool.parameters("cli")
        parser.declare(parameters)
        if "json" not in (parameter.name for parameter in parameters):
            parser.add_argument("--json", dest="as_json", action="store_true", help="Print the structured result.")
        self._declare_common(parser, rooted=tool.rooted)
        namespace = parser.parse_intermixed_args(argv)
        options = parser.options(GeneralOptions, namespace)
        given = parser.given(parameters, namespace)
        start = _folder(namespace.root) if tool.rooted else Path("/")
        place = Place(self.find_root(start) if tool.rooted else start, confined=False, start=start)
        args = decode(tool.arguments, given, place)
        rules = Rules(deadline_secs=options.deadline_secs, snapshot=self.snapshot)
        with options.logging(by_default=False):
            return perform(tool, args, place, rules, options.report_bytes, getattr(namespace, "as_json", False))

    def _run_stream_command(self, command: StreamCommand, parser: Parser, argv: list[str]) -> int:
        if command.arguments is None:
            if argv:
                raise Refusal(f"`{parser.prog}` takes no operand and no option, but got `{argv[0]}`")
            with GeneralOptions().logging(by_default=True):
                return command.main(Path("/"), Arguments())
        own = parameters_of(command.arguments)
        parser.declare(own)
        self._declare_common(parser, rooted=True, declared={parameter.name for parameter in own})
        namespace = parser.parse_intermixed_args(argv)
        args = parser.options(command.arguments, namespace)
        with parser.options(GeneralOptions, namespace).logging(by_default=False):
            start = _folder(namespace.root)
            return command.main(self.find_root(start) if command.rooted else start, args)

    def _declare_common(self, parser: Parser, *, rooted: bool, declared: Collection[str] = ()) -> None:
        doc = "The project, or a folder in it. Default: `.`." if rooted else argparse.SUPPRESS
        parser.add_argument(self.root_flag, dest="root", default=".", metavar="DIR", help=doc)
        general = (parameter for parameter in parameters_of(GeneralOptions) if parameter.name not in declared)
        parser.declare(general, "general options")

    def _spellings(self, first: str | None) -> list[_Spelling]:
        """Those of the group that has the word `first`, or else all."""
        spellings: list[_Spelling] = []
        for group in self.commands():
            found = [_Spelling.of(text, each) for each in group for text in each.commands]
            if any(each.words[0] == (self.prefix or first) for each in found):
                spellings = found
                break
            spellings += found
        if self.prefix:
            spellings = [replace(each, words=each.words[1:]) for each in spellings if each.words[0] == self.prefix]
        return sorted(spellings, key=lambda each: (each.words, each.selector or ""))

    def _find(self, argv: list[str]) -> tuple[_Spelling, list[str]]:
        """The command with the most words in common with `argv`, and the arguments that are left for it."""
        candidates, words, leading_flags, after_words = self._match_words(argv)
        rest = leading_flags + after_words
        exact = [each for each in candidates if each.words == words]
        selected = [each for each in exact if each.selector in rest] or [each for each in exact if not each.selector]
        if len(selected) > 1:
            self._fail(f"{selected[0].selector} cannot be used with {selected[1].selector}", candidates)
        if selected:
            return selected[0], [argument for argument in rest if argument != selected[0].selector]
        if "--version" in rest or "--help" in rest or "-h" in rest:
            print(f"{self.name} {VERSION}" if "--version" in rest else self._help(candidates))
            sys.exit(0)
        problem = f"unknown command or option `{after_words[0]}`" if after_words else "a command is required"
        self._fail(problem, candidates)

    def _match_words(self, argv: list[str]) -> tuple[list[_Spelling], tuple[str, ...], list[str], list[str]]:
        """Take words from `argv` for as long as some command starts with them.

        Gives those commands, the words, the `leading` flags that were passed over, and the rest of `argv`.
        """
        candidates = self._spellings(self._first_word(argv))
        words: tuple[str, ...] = ()
        leading_flags: list[str] = []
        while argv:
            longer = (*words, argv[0])
            if argv[0].partition("=")[0] in self.leading:
                count = 1 if "=" in argv[0] else 2
                leading_flags += argv[:count]
                argv = argv[count:]
            elif narrowed := [each for each in candidates if each.words[: len(longer)] == longer]:
                candidates, words, argv = narrowed, longer, argv[1:]
            elif argv[0] == "help" and (not words or all(each.words != words for each in candidates)):
                argv = [*argv[1:], "--help"]  # `help floor` means `floor --help`.
            else:
                break
        return candidates, words, leading_flags, argv

    def _first_word(self, argv: list[str]) -> str | None:
        """The first argument that is neither a flag nor the value of a `leading` one."""
        previous = ""
        for argument in argv:
            if previous not in self.leading and not argument.startswith("-"):
                return argument
            previous = argument
        return None

    def _doc(self, spelling: _Spelling) -> str:
        """A command's own text, then its siblings', since `specmap --help` is the place to learn of `--check`."""
        depth = len(spelling.words)
        group = self._spellings(spelling.words[0] if spelling.words else None)
        others = [
            each for each in group if each.words[:depth] == spelling.words and each.command is not spelling.command
        ]
        return spelling.command.doc + (f"\n\nsee also:\n{_table(others)}" if others else "")

    def _help(self, spellings: list[_Spelling]) -> str:
        usage = f"usage: {self.name} COMMAND [{self.root_flag} DIR] [OPTIONS]"
        closing = f"`{self.name} COMMAND --help` has a command's options; `--version` prints the version."
        example = f"example:\n  {self.name} {self.example}"
        return "\n\n".join([usage, self.summary, f"commands:\n{_table(spellings)}", closing, example])

    def _fail(self, message: str, spellings: list[_Spelling]) -> NoReturn:
        print(f"{self._help(spellings)}\n\n{self.name}: error: {message}", file=sys.stderr)
        sys.exit(2)


def _table(spellings: list[_Spelling]) -> str:
    import textwrap

    rows = {}
    for spelling in spellings:
        command = spelling.command
        name = " ".join(spelling.parts)
        if command.commands[0].endswith(name):  # Only a command's main spelling is listed.
            rows[name] = " ".join(command.doc.split()).partition(". ")[0].rstrip(".")
    width = max(map(len, rows), default=0)
    lines = (f"  {name:{width}}  {summary}" for name, summary in rows.items())
    return "\n".join(textwrap.fill(line, 110, subsequent_indent=" " * (width + 4)) for line in lines)


def _folder(given: str) -> Path:
    if not os.path.isdir(given):
        raise Refusal(f"`{given}` is not a folder; give {NAME} the project's folder")
    return Path(os.path.realpath(given))
