"""Showing and cleaning the cache."""

from rust_ai_native.adapters.operate.results import CacheReport
from rust_ai_native.supervisor import eviction
from rust_ai_native.supervisor.cache import cache_home
from rust_ai_native.supervisor.eviction import CachedProject
from rust_ai_native.supervisor.quantities import size


def report() -> CacheReport:
    return _report(eviction.cap_bytes(), eviction.entries(), [])


def shrink(*, everything: bool) -> CacheReport:
    cap, present = eviction.cap_bytes(), eviction.entries()
    removed = eviction.evict(present, -1 if everything else cap, all_deleted=True)
    return _report(cap, [entry for entry in present if entry not in removed], removed)


def _report(cap: int, kept: list[CachedProject], removed: list[CachedProject]) -> CacheReport:
    verdict = f"{cache_home()} holds {size(sum(entry.bytes for entry in kept))}; its cap is {size(cap)}"
    if removed:
        verdict += f"; freed {size(sum(entry.bytes for entry in removed))}"
    return CacheReport(
        status="green", verdict=verdict, folder=str(cache_home()), cap_bytes=cap, projects=kept, removed=removed
    )
