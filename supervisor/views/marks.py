"""How each status looks. The sign tells them apart where there is no colour."""

from rich.text import Text

_LOOKS = {
    "green": ("✓", "green"),
    "red": ("✗", "red"),
    "refused": ("!", "yellow"),
    "running": ("▸", "cyan"),
    "interrupted": ("!", "yellow"),
}
_DEFAULT_LOOK = ("-", "dim")


def colour(status: str | None) -> str:
    return _LOOKS.get(status or "", _DEFAULT_LOOK)[1]


def mark(status: str | None) -> Text:
    return Text(*_LOOKS.get(status or "", _DEFAULT_LOOK))


def one_line(text: str, style: str = "") -> Text:
    """Names and verdicts quote the project, so they are never markup, and never control the terminal."""
    plain = "".join(letter if letter.isprintable() else " " for letter in text.partition("\n")[0])
    return Text(plain, style, no_wrap=True, overflow="ellipsis")
