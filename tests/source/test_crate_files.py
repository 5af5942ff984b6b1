"""Finding the files of a crate from its root."""

import pytest

from rust_ai_native.adapters.source.crate_files import crate_files
from rust_ai_native.adapters.source.module_walk import CrateRoot
from support.calls import plain_call
from support.projects import write

pytestmark = pytest.mark.quick


def test_the_module_tree_has_the_files_of_every_configuration(tmp_path):
    files = {
        "p/src/lib.rs": """
            mod plain;
            #[path = "../../shared/moved.rs"] mod moved;
            #[cfg_attr(windows, path = "win.rs")] mod sys;
            cfg_if! { if #[cfg(x)] { mod wrapped; } }
            #[path = "lib.rs"] mod itself;
            include!(concat!(env!("CARGO_MANIFEST_DIR"), "/table.in"));
            include!(concat!(env!("OUT_DIR"), "/made.rs"));
            // mod orphan;
        """,
        "p/src/plain.rs": 'mod inline { mod deep; }\ninclude!(env!("ELSEWHERE"));',
        "shared/moved.rs": "\ufeffmod beside;\r\n",
    }
    empty = ["src/plain/inline/deep/mod.rs", "src/win.rs", "src/sys.rs", "src/wrapped.rs", "table.in", "src/orphan.rs"]
    write(tmp_path, files | {f"p/{file}": "" for file in empty} | {"shared/beside.rs": ""})
    root = CrateRoot("app", f"{tmp_path}/p/src/lib.rs", f"{tmp_path}/p")
    tree = crate_files(plain_call(tmp_path), [root])
    assert {place.file.removeprefix(f"{tmp_path}/"): "::".join(place.module) for place in tree.files} == {
        "p/src/lib.rs": "app",
        "p/src/plain.rs": "app::plain",
        "p/src/plain/inline/deep/mod.rs": "app::plain::inline::deep",
        "shared/moved.rs": "app::moved",
        "shared/beside.rs": "app::moved::beside",
        "p/src/win.rs": "app::sys",
        "p/src/sys.rs": "app::sys",
        "p/src/wrapped.rs": "app::wrapped",
        "p/table.in": "app",
    }
    assert tree.unfollowed == {f"{tmp_path}/p/src/plain.rs"}
