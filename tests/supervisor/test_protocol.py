"""The wire, in raw lines: five revisions, malformed input, and the ways that serving ends."""

import json
import os
import signal
import subprocess

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rust_ai_native.supervisor.mcp import lines
from support.programs import HANG_SECS, eventually

pytestmark = pytest.mark.quick

META = "io.modelcontextprotocol/"
MODERN = {META + "protocolVersion": "2026-07-28", META + "clientCapabilities": {}}


def message(id_, method, params=None):
    return {"jsonrpc": "2.0", **({} if id_ is None else {"id": id_}), "method": method, "params": params or {}}


def sleeping(id_, tenths):
    return message(id_, "tools/call", {"name": "sleep", "arguments": {"count": tenths}})


@pytest.mark.parametrize(
    ("asked", "agreed", "annotated", "structured"),
    [
        (None, None, False, False),
        ("2024-11-05", "2024-11-05", False, False),
        ("2025-03-26", "2025-03-26", True, False),
        ("2025-06-18", "2025-06-18", True, True),
        ("2025-11-25", "2025-11-25", True, True),
        ("1999-01-01", "2025-11-25", True, True),
    ],
)
def test_a_field_is_sent_only_from_its_revision(toy, asked, agreed, annotated, structured):
    host = toy(revision=asked)
    assert asked is None or host.greeting["protocolVersion"] == agreed
    tool = host.tools()["echo"]
    assert ("annotations" in tool, "outputSchema" in tool) == (annotated, structured)
    reply = host.finish(host.begin("sleep", count=6, _meta={"progressToken": 0}))
    assert bool(reply.data) == structured and reply.text.startswith("woke")
    assert {(each["progressToken"], "message" in each) for each in host.progress()} == {(0, annotated)}


def test_the_stateless_revision_is_chosen_by_each_request(toy):
    host = toy(revision=None)
    found = host.request("server/discover", {"_meta": MODERN})["result"]
    assert len(found["supportedVersions"]) == 5 and found["_meta"][META + "serverInfo"]["name"] == "rust-ai-native"
    listed = host.request("tools/list", {"_meta": MODERN})["result"]
    assert (listed["resultType"], listed["ttlMs"], listed["cacheScope"]) == ("complete", 0, "private")
    assert host.request("resources/read", {"_meta": MODERN, "uri": "x://y"})["error"]["code"] == -32602
    assert host.request("resources/read", {"uri": "x://y"})["error"]["code"] == -32002
    assert host.request("tools/list", {"_meta": {META + "protocolVersion": "2026-07-28"}})["error"]["code"] == -32602
    error = host.request("tools/list", {"_meta": MODERN | {META + "protocolVersion": "2099-01-01"}})["error"]
    assert error["code"] == -32022 and error["data"]["requested"] == "2099-01-01"
    assert host.request("initialize", {"protocolVersion": "2025-06-18"})["result"]["protocolVersion"] == "2025-06-18"
    assert "resultType" not in host.request("tools/list")["result"]


def test_a_batch_is_answered_as_one_and_only_in_its_revision(toy):
    host = toy(revision="2025-03-26")
    cancel = message(None, "notifications/cancelled", {"requestId": "gone"})
    batch = [sleeping("slow", 1), message("p", "ping"), 7, message("i", "initialize"), sleeping("gone", 20), cancel]
    host.write(json.dumps(batch))
    (replies,) = eventually(lambda: [each for each in host.messages if isinstance(each, list)])
    assert {each["id"]: "result" in each for each in replies} == {"slow": True, "p": True, None: False, "i": False}
    later = toy(revision="2025-06-18")
    later.write(json.dumps(batch))
    assert later.reply_to(None)["error"]["code"] == -32600


BAD_LINES = [
    (b"{not json", -32700, None),
    (b'{"jsonrpc":"2.0","id":1,"method":"p\xff"}', -32700, None),
    (b'{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":NaN}}', -32700, None),
    (b"7", -32600, None),
    (b"null", -32600, None),
    (b"[]", -32600, None),
    (b'{"jsonrpc":"2.0","id":"a"}', -32600, "a"),
    (b'{"id":"b","method":"ping"}', -32600, "b"),
    (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, None),
    (b'{"jsonrpc":"2.0","id":true,"method":"ping"}', -32600, None),
    (b'{"jsonrpc":"2.0","id":5,"id":6,"method":"ping"}', -32600, None),
    (b'{"jsonrpc":"2.0","id":"\\ud800","method":"ping"}', -32600, None),
    (b'{"jsonrpc":"2.0","id":"c","method":"ping","params":3}', -32602, "c"),
    (b'{"jsonrpc":"2.0","id":0,"method":"no/such"}', -32601, 0),
    (b'{"jsonrpc":"2.0","id":"d","method":"tools/call","params":{"name":"nope"}}', -32602, "d"),
    (b'{"jsonrpc":"2.0","id":"e","method":"tools/call","params":{"name":4}}', -32602, "e"),
    (b'{"jsonrpc":"2.0","id":"f","method":"prompts/get","params":{"name":"nope"}}', -32602, "f"),
    (b'{"jsonrpc":"2.0","id":"g","method":"ping","params":{"a":' + b"[" * 64 + b"]" * 64 + b"}}", -32600, "g"),
    (b"[" * 1_000_000, -32600, None),
    (b"[" + b"[]," * 5_000_000 + b"0]", -32600, None),
    (b'"' + b'\\"' * 5_000_000, -32700, None),
    (b'{"jsonrpc":"2.0","id":"h","method":"ping","params":{"a":"' + b"x" * 20 * 2**20 + b'"}}', -32600, "h"),
]


def test_each_malformed_line_gets_its_error_and_serving_goes_on(toy):
    host = toy(revision="2025-06-18")
    for line, code, id_ in BAD_LINES:
        host.write(line)
        assert host.reply_to(id_)["error"]["code"] == code, line[:80]
    silent = [b"", b" \r", b'{"jsonrpc":"2.0","id":9,"result":null}', b'{"jsonrpc":"2.0","method":"no/such"}']
    host.write(b"\n".join(silent))
    host.notify("notifications/cancelled", {"requestId": ["x"]})
    assert host.request("ping")["result"] == {}
    assert len(host.messages) == len(BAD_LINES) + 2
    with open(f"/proc/{host.process.pid}/status") as status:
        assert int(status.read().partition("VmHWM:")[2].split()[0]) < 200_000


def test_an_unreadable_id_is_omitted_from_2025_11_25_on(toy):
    host = toy()
    host.write("{")
    assert "id" not in host.reply_to(None)


@given(st.lists(st.binary(max_size=30)), st.data())
def test_lines_do_not_depend_on_how_the_bytes_arrive(pieces, data):
    whole = b"\n".join(pieces)
    cuts = sorted(data.draw(st.sets(st.integers(0, len(whole)))) | {0, len(whole)})
    splitter = lines.Splitter()
    chunks = [whole[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]
    found = [line for chunk in [*chunks, b""] for line in splitter.feed(chunk)]
    assert found == [line.strip() for line in whole.split(b"\n") if line.strip()]


_JSON = st.recursive(st.none() | st.booleans() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=3))


@given(st.dictionaries(st.sampled_from(["jsonrpc", "id", "method", "params", "result"]), _JSON | st.just("2.0")))
def test_any_object_is_a_sound_message_a_fault_or_nothing(value):
    parsed = lines.parse(json.dumps(value).encode())
    if isinstance(parsed, dict):
        assert isinstance(parsed["method"], str) and type(parsed.get("id", 0)) in (int, str)
    else:
        assert parsed is None or isinstance(parsed, lines.Response) or parsed.code in (-32600, -32602)


def test_requests_run_at_once_and_a_cancelled_one_gets_no_reply(toy):
    host = toy()
    stuck = host.begin("sleep", count=20)
    assert not host.call("echo").is_error and host.request("ping")["result"] == {}
    host.write(json.dumps(sleeping(stuck, 1)))
    assert "already in flight" in host.reply_to(stuck)["error"]["message"]
    host.cancel(stuck)
    assert host.close() == 0 and not host.answered(stuck)


def test_calls_past_the_limit_are_refused_by_name(toy):
    host = toy()
    calls = [host.begin("sleep", count=20) for _ in range(1025)]
    assert "1024 calls in flight" in host.reply_to(calls[-1])["error"]["message"]
    assert host.request("ping")["result"] == {}


def test_a_file_of_requests_is_answered_whole(toy_command, tmp_path):
    requests = tmp_path / "requests"
    requests.write_text("\r\n".join(json.dumps(sleeping(id_, 3)) for id_ in range(3)))
    with requests.open() as stdin, (tmp_path / "replies").open("w") as stdout:
        assert subprocess.run(toy_command, stdin=stdin, stdout=stdout, timeout=HANG_SECS).returncode == 0
    assert sorted(json.loads(line)["id"] for line in (tmp_path / "replies").read_text().splitlines()) == [0, 1, 2]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_cancels_at_once(toy, number):
    host = toy()
    host.begin("sleep", count=20)
    host.request("ping")
    host.process.send_signal(number)
    assert host.process.wait(HANG_SECS) == 0 and "Traceback" not in host.stderr()


def test_a_closed_stdout_cancels_at_once_and_exits_1(toy_command):
    with subprocess.Popen(toy_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(f"{json.dumps(sleeping(1, 20))}\n{json.dumps(message(2, 'ping'))}\n".encode())
        server.stdin.flush()
        server.stdout.readline()
        server.stdout.close()
        assert server.wait(HANG_SECS) == 1


def test_streams_that_nobody_reads_block_neither_serving_nor_stopping(toy_command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(toy_command, **pipes, bufsize=0) as server:
        for id_ in range(600):  # Far more log than a pipe holds.
            server.stdin.write(json.dumps(message(id_, "prompts/list")).encode() + b"\n")
            assert json.loads(server.stdout.readline())["id"] == id_
        before = psutil.Process(server.pid).io_counters().write_chars
        os.write(
            server.stdin.fileno(), "".join(json.dumps(message(n, "tools/list")) + "\n" for n in range(99)).encode()
        )
        assert eventually(lambda: psutil.Process(server.pid).io_counters().write_chars > before + 40_000)
        server.terminate()
        assert server.wait(HANG_SECS) == 0
