"""Finding a node and its ancestors by offset."""

from tree_sitter import Node


class Ancestry:
    """tree-sitter starts every search, even for a parent, at the root: in a long method chain that is quadratic.

    This goes on from the previous answer, so ask in the order of the text.
    """

    def __init__(self, root: Node) -> None:
        self._path = [root]

    def at(self, offset: int) -> list[Node]:
        """The nodes from the root down to the token at `offset`. The next call changes the list."""
        path = self._path
        while len(path) > 1 and not path[-1].start_byte <= offset < path[-1].end_byte:
            path.pop()
        token = path[-1].descendant_for_byte_range(offset, offset + 1)
        while token and path[-1] != token and (child := path[-1].child_with_descendant(token)):
            path.append(child)
        return path
