"""A language server with one fault per start, taken from the front of a JSON list. Its hover is the text it holds."""

import json
import signal
import sys
import time
from pathlib import Path

SPAN = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 0}}


def emit(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    emit(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


def status(quiescent, **more):
    send(method="experimental/serverStatus", params={"health": "ok", "quiescent": quiescent, **more})


def receive():
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        yield json.loads(sys.stdin.buffer.read(int(header.split()[1])))


def answer(number, text):
    send(id=number, result={"contents": {"kind": "markdown", "value": f"```rust\n{text.strip()}\n```"}})


def hover(fault, number, text, asked):
    """`asked` holds the ids of the hovers before this one."""
    if fault == "dies in mid-frame":
        emit(b'Content-Length: 500\r\n\r\n{"jsonrpc"')
        sys.exit("ran out of memory")
    elif fault == "garbage":
        emit(b"thread 'main' said \xff\xfe\n")
    elif fault == "not JSON":
        emit(b"Content-Length: 3\r\n\r\n{{{")
    elif fault == "huge frame":
        emit(b"Content-Length: 99999999999\r\n\r\n")
    elif fault == "wrong shape":
        send(id=number, result={"contents": 7})
    elif fault == "no result":
        send(id=number)
    elif fault == "panics":
        send(id=number, error={"code": -32603, "message": "request handler panicked"})
    elif fault == "always modified" or (fault == "modified" and len(asked) < 4):
        send(id=number, error={"code": -32801 - len(asked) % 2, "message": "content modified"})
    elif fault == "reloads" and not asked:
        status(False)
        send(id=number, result=None)
        status(True)
    elif fault == "late" and asked:
        answer(asked[0], "the late answer")
        answer(number, text)
    elif fault in ("late", "never answers"):
        Path(sys.argv[1]).with_name("asked").touch()
    else:
        send(id="theirs", method="workspace/diagnostic/refresh")
        answer(number, text)


def main():
    if "--version" in sys.argv:
        return
    plan = Path(sys.argv[1])
    fault, *later = json.loads(plan.read_text()) or [None]
    plan.write_text(json.dumps(later))
    if fault == "dies at start":
        sys.exit("no room to start")
    if fault == "will not leave":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    text, asked = "", []
    for message in receive():
        method, params = message.get("method"), message.get("params")
        if method == "initialize" and fault != "no handshake":
            send(id=message["id"], result={"capabilities": {}, "serverInfo": {"name": "scripted", "version": "0"}})
        elif method == "initialized" and fault == "no workspace":
            status(True, health="error", message="Failed to load workspaces.")
        elif method == "initialized":
            status(fault != "never settles")
        elif method == "textDocument/didOpen":
            text = params["textDocument"]["text"]
        elif method == "textDocument/didChange":
            text = params["contentChanges"][0]["text"]
        elif method == "experimental/parentModule":
            send(id=message["id"], result=[{"targetUri": "file:///Cargo.toml", "targetSelectionRange": SPAN}])
        elif method == "textDocument/hover":
            hover(fault, message["id"], text, asked)
            asked.append(message["id"])
    if fault == "will not leave":
        time.sleep(600)


main()
