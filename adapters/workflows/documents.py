"""A workflow's YAML as plain values, typed as GitHub types them. No I/O.

PyYAML only parses. Its own types are those of YAML 1.1, in which the key `on` is true and `1.70` is 1.7.
"""

import re
from typing import Any

import yaml

from rust_ai_native.adapters.workflows.model import MOST_BYTES, Unreadable
from rust_ai_native.supervisor.text import normalised

_MOST_CHARACTERS = 2_000_000
_CHARACTERS_OF_A_VALUE = 10
"""With every alias spelled out, so that a few nested ones cannot fill the memory."""
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}


class Table(dict[str, Any]):
    line = 1


def parse(content: bytes) -> Table:
    if len(content) > MOST_BYTES:
        raise Unreadable(content.count(b"\n", 0, MOST_BYTES) + 1, f"it is larger than {MOST_BYTES // 1024} KB")
    content = normalised(content)
    try:
        text = _with_named_revisions(content.decode())
        node = yaml.compose(text, yaml.BaseLoader)
        document = _Values().of(node) if node else Table()
    except UnicodeDecodeError as error:
        raise Unreadable(content.count(b"\n", 0, error.start) + 1, "it is not UTF-8") from None
    except yaml.reader.ReaderError as error:
        raise Unreadable(text.count("\n", 0, error.position) + 1, f"it is not YAML: {error.reason}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Unreadable(line, f"it is not YAML: {error.problem}") from None
    except (ValueError, OverflowError):
        raise Unreadable(1, "it is not YAML: an escape names no character") from None
    except RecursionError:
        raise Unreadable(1, "it is nested too deeply") from None
    if not isinstance(document, Table):
        raise Unreadable(1, "it is not a mapping")
    return document


def table(parent: Table, key: str) -> Table:
    """An empty one if the key is absent."""
    value = parent.get(key) or Table()
    if not isinstance(value, Table):
        raise Unreadable(parent.line, f"`{key}` is not a mapping")
    return value


def _with_named_revisions(text: str) -> str:
    """This action's revision chooses the toolchain. Where that is pinned to a commit, only the comment names it."""
    return re.sub(r"(dtolnay/rust-toolchain@)[0-9a-f]{40} +# *([\w.-]+)", r"\1\2 #", text)


class _Values:
    def __init__(self) -> None:
        self._size = 0

    def of(self, node: yaml.Node) -> Any:
        self._size += _CHARACTERS_OF_A_VALUE + len(node.value)
        if self._size > _MOST_CHARACTERS:
            raise Unreadable(node.start_mark.line + 1, "it is larger than 2 MB with its aliases spelled out")
        if isinstance(node, yaml.MappingNode):
            mapping = Table((str(self.of(key)), self.of(value)) for key, value in node.value)
            mapping.line = node.start_mark.line + 1
            return mapping
        if isinstance(node, yaml.SequenceNode):
            return [self.of(each) for each in node.value]
        assert isinstance(node, yaml.ScalarNode)
        if node.style:
            return node.value.encode(errors="replace").decode()  # An escape can be half of a surrogate pair.
        if re.fullmatch("0|[1-9][0-9]{0,8}", node.value):
            return int(node.value)
        return _CONSTANTS.get(node.value.lower(), node.value)
