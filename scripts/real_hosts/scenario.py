"""What the model does in each host, and what it must be shown."""

from real_hosts.model import STOP

GOOD = """\
pub fn double(number: u32) -> u32 {
    number * 2
}

#[test]
fn doubles() {
    assert_eq!(double(4), 8);
}
"""
_BODY = "    number * 2"
_NINETY_ERRORS = "".join(f'\npub fn wrong_{number}() -> u32 {{\n    "{number}"\n}}\n' for number in range(90))


def play(host, suite_secs, passed):
    """Appends each step's name, and the characters that the model was shown, to `passed`."""
    library = host.project / "src/lib.rs"

    def expect(step, shown, *wanted):
        missing = [words for words in wanted if words not in shown]
        assert not missing, f"{step}: the model was not shown {missing}, but:\n{shown[-3000:]}"
        assert step == "listing" or host.cut_mark not in shown, f"{step}: the host cut the result:\n{shown}"
        passed.append((step, len(shown)))

    listing = yield from host.listing()
    assert "tokens truncated" not in listing, "the host cut the listing"
    expect("listing", listing, "tcg_validate", "find_references", "cargo_check")

    expect("green floor", (yield from host.call("floor")), "all green")

    library.write_text(GOOD + _NINETY_ERRORS)
    expect("90 errors", (yield from host.call("floor", keep_going=True)), "floor: red", "E0308", "log")
    library.write_text(GOOD)

    shown = yield from host.call("tcg_validate", file="src/lib.rs", content=GOOD + _NINETY_ERRORS)
    expect("draft", shown, "90 error(s)", "E0308", "omitted")

    pause = f"    std::thread::sleep(std::time::Duration::from_secs({suite_secs}));\n"
    library.write_text(GOOD.replace("    assert_eq", f"{pause}    assert_eq"))
    expect("long suite", (yield from host.call("floor")), "all green")
    library.write_text(GOOD)

    shown = yield from host.edit(library, _BODY, '    "twice"')
    expect("breaking edit", shown, "new problem", "E0308")
    shown = yield from host.shell("sed -i 's/\"twice\"/unknown/' src/lib.rs")
    expect("shell edit", shown, "new problem", "E0425")

    yield from host.edit(library, "    unknown", "    number * 3")
    expect("stop on red", (yield STOP), "not done", "doubles")
    yield from host.edit(library, "    number * 3", "    2 * number")
    passed.append(("last stop", 0))
