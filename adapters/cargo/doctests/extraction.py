"""rustdoc's own account of a library's doctests: `--output-format=doctest`, which is unstable."""

import hashlib
from functools import cached_property
from typing import Literal

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.supervisor.tools.call import Call


class Fence(Struct, frozen=True, forbid_unknown_fields=True):
    """What follows a doctest's opening backticks. An attribute that is new to us could change how it is run."""

    original: str
    should_panic: bool
    no_run: bool
    ignore: Literal["All", "None"] | dict[Literal["Some"], list[str]]
    """`Some` lists targets."""
    rust: bool
    test_harness: bool
    compile_fail: bool
    standalone_crate: bool
    error_codes: list[str]
    edition: str | None
    added_css_classes: list[str]
    unknown: list[str]


class MainWrapper(Struct, frozen=True):
    before: str
    after: str


class DoctestCode(Struct, frozen=True, forbid_unknown_fields=True):
    crate_level: str
    """The crate's attributes and its `extern crate` lines."""
    code: str
    wrapper: MainWrapper | None
    """`None` if the doctest has a `main` of its own."""

    @property
    def items(self) -> str:
        """All that follows `crate_level`, with a `main`."""
        return f"{self.wrapper.before}{self.code}{self.wrapper.after}" if self.wrapper else self.code


class Doctest(Struct, dict=True, rename={"fence": "doctest_attributes", "code": "doctest_code"}):
    name: str
    file: str
    fence: Fence
    code: DoctestCode | None
    """`None` if it does not parse."""

    @cached_property
    def digest(self) -> str:
        """Of all that is compiled. The name and the line are left out, so a doctest that only moves keeps it."""
        return hashlib.sha256(msgspec.json.encode((self.fence, self.code))).hexdigest()[:24]


class _Extracted(Struct):
    format_version: Literal[2]
    doctests: list[Doctest]


async def extract(call: Call, invocation: Invocation) -> list[Doctest] | None:
    """In the order in which they run. `None` if this rustdoc cannot tell, or the library does not pass it.

    `RUSTC_BOOTSTRAP` unlocks the option on a stable toolchain. It would also unlock `#![feature]` in the library, so
    every feature is forbidden. A library that needs one gets a second try, which only a nightly toolchain accepts.
    """
    argv = [invocation.rustdoc, *invocation.arguments, "-Zunstable-options", "--output-format=doctest"]
    for flags, env in ((["-Zallow-features="], {"RUSTC_BOOTSTRAP": "1"}), ([], {})):
        finished = await call.run(invocation.command([*argv, *flags], env=env, stdout="keep", quiet=True))
        if finished.ok:
            return read_doctests(finished.stdout)
    return None


def read_doctests(document: bytes) -> list[Doctest] | None:
    try:
        return sorted(msgspec.json.decode(document, type=_Extracted).doctests, key=lambda each: each.name)
    except msgspec.DecodeError:
        return None
