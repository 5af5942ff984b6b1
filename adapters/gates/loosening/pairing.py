"""Finding what became of each old thing among the new ones, when things can be moved, renamed and edited."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from rust_ai_native.adapters.gates.loosening.syntax import is_literal, is_name

T = TypeVar("T")

_MOST_CANDIDATES = 200
"""Each old thing is held against this many new ones, so that time grows with the change and not with its square."""
_COMMON_WORDS = frozenset({"let", "mut", "fn", "pub", "use", "assert", "assert_eq", "unwrap", "self"})


class Pairing(Generic[T]):
    """Each round pairs off what the earlier rounds left, so the surest go first."""

    def __init__(self, old: Iterable[T], new: Iterable[T]) -> None:
        self.pairs: list[tuple[T, T]] = []
        self.gone = list(old)
        self.added = list(new)

    def by_key(self, key: Callable[[T], Hashable | None]) -> None:
        """Things with equal keys pair off in order. One whose key is `None` sits the round out."""
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, new in enumerate(self.added):
            waiting[key(new)].append(index)
        waiting.pop(None, None)
        chosen = {}
        for index, old in enumerate(self.gone):
            if candidates := waiting.get(key(old)):
                chosen[index] = candidates.popleft()
        self._take(chosen)

    def by_likeness(self, words: Callable[[T], Sequence[str]]) -> None:
        """The most alike pair off first. Two things must share at least half of their names and literals."""
        new_bags = [_bag(words(new)) for new in self.added]
        holders = defaultdict(list)
        for index, bag in enumerate(new_bags):
            for word in bag:
                holders[word].append(index)
        scored = []
        for old_index, old in enumerate(self.gone):
            bag = _bag(words(old))
            candidates: set[int] = set()
            for word in sorted(bag, key=lambda word: len(holders[word])):
                candidates.update(holders[word][: _MOST_CANDIDATES - len(candidates)])
            for new_index in candidates:
                other = new_bags[new_index]
                likeness = 2 * (bag & other).total() / (bag.total() + other.total())
                if likeness >= 0.5:
                    scored.append((-likeness, old_index, new_index))
        chosen: dict[int, int] = {}
        taken = set()
        for _, old_index, new_index in sorted(scored):
            if old_index not in chosen and new_index not in taken:
                chosen[old_index] = new_index
                taken.add(new_index)
        self._take(chosen)

    def _take(self, chosen: dict[int, int]) -> None:
        self.pairs += [(self.gone[old], self.added[new]) for old, new in sorted(chosen.items())]
        taken = set(chosen.values())
        self.gone = [old for index, old in enumerate(self.gone) if index not in chosen]
        self.added = [new for index, new in enumerate(self.added) if index not in taken]


def _bag(words: Sequence[str]) -> Counter[str]:
    return Counter(word for word in words if (is_name(word) or is_literal(word)) and word not in _COMMON_WORDS)
