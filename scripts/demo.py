"""A host's conversation with the server: a green floor, a red one, a draft's verdict and a type."""

import json
import os
import sys
import tempfile
from pathlib import Path

from support.host import Host
from support.projects import crate, write

SOURCE = """\
/// The mean of some numbers, or `None` of none.
pub fn mean(numbers: &[f64]) -> Option<f64> {
    let total: f64 = numbers.iter().sum();
    (!numbers.is_empty()).then(|| total / numbers.len() as f64)
}

#[test]
fn averages() {
    assert_eq!(mean(&[1.0, 3.0]), Some(2.0));
}
"""
DRAFT = "pub fn twice(name: String) -> [String; 2] {\n    [name, name]\n}\n"


def show(host, story, expected, tool, **arguments):
    print(f"\n# {story}\n> {tool} {json.dumps(arguments)}", flush=True)
    reply = host.call(tool, **arguments)
    print(reply.text.rstrip())
    if reply.status != expected:
        sys.exit(f"demo: expected {expected}, but the server said {reply.status}")


def main():
    with tempfile.TemporaryDirectory(prefix="demo-") as scratch:
        root = crate(Path(scratch, "app"), {"src/lib.rs": SOURCE})
        environment = {"RUST_AI_NATIVE_CACHE": os.path.join(scratch, "cache"), "RUST_BACKTRACE": None}
        with Host(root, env=environment) as host:
            print(f"The server offers {len(host.tools())} tools: {', '.join(host.tools())}.")
            show(host, "The crate as it is", "green", "floor")
            write(root, {"src/lib.rs": SOURCE.replace("total / ", "total * ")})
            show(host, "After a wrong edit", "red", "floor")
            show(host, "A draft that is never saved", "red", "tcg_validate", file="src/lib.rs", content=DRAFT)
            show(host, "What is `sum` here?", "green", "tcg_type", file="src/lib.rs", position="3:36")
            print(f"\nThe server exited with code {host.close()} and left {len(host.descendants())} processes behind.")


main()
