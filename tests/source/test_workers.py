"""A first scan that is large enough to be shared among worker processes."""

import os

import pytest

from rust_ai_native.adapters.source.workers import SHARE_BYTES
from support.projects import write

pytestmark = pytest.mark.quick

POLICY = '[rust]\nroots = ["."]\ngated = ["app"]\n'
PADDING = f"// {'x' * (SHARE_BYTES // 8)}\n"


def test_workers_give_what_one_process_gives(project, serve):
    sources = {f"src/m{n}.rs": "fn f() { None::<u8>.unwrap(); }\n" * (n + 1) for n in range(20)}
    sources |= {"src/broken.rs": "fn 1() {}\n", "src/latin.rs": b"// caf\xe9\n".decode("latin-1")}
    replies = []
    for folder, padding in (("small/app", ""), ("large/app", PADDING)):
        root = project({"conform.toml": POLICY}, folder=folder)
        write(root, {path: (text + padding).encode("latin-1") for path, text in sources.items()})
        host = serve(root, "--report-bytes", 0)
        replies.append(host.call("conform_check").data | {"root": ""})
        host.close()
        workers = [each for each in host.events("child.ended") if "workers" in each["command"]]
        shared = bool(padding) and len(os.sched_getaffinity(0)) > 1
        assert [each["exit"] for each in workers] == [0, 0] * shared
    assert replies[0] == replies[1] and "210 new" in replies[0]["verdict"]
