"""Which paths a piece of Rust counts as naming."""

import pytest

from rust_ai_native.adapters.shadow.hints import Spelled, in_macro_calls, in_running_code


@pytest.mark.parametrize(
    ("code", "named", "others"),
    [
        ('fs::read("local.cfg")', ["local.cfg"], [".env", "other/local.cfg"]),
        ('root.join("conf").join("a.toml")', ["conf/a.toml"], ["b.toml"]),
        ('format!("{dir}/conf/{}.toml", name)', ["conf/b.toml"], [".env", "src/lib.rs"]),
        ('concat!(env!("CARGO_MANIFEST_DIR"), r"/my data/é.txt")', ["my data/é.txt"], ["data/x"]),
        ('Command::new("sh").arg("cat notes.txt >out")', ["notes.txt"], ["cat"]),
        ('println!("cargo:rerun-if-changed=gen/x.h")', ["gen/x.h"], ["cargo"]),
        ('read_dir(".").filter(|e| e.ends_with(".cfg"))', ["x.cfg"], [".env"]),
        ('Path::new("app.toml").with_extension("local"); env("env")', ["app.local"], ["other.local", ".env"]),
        ('read_dir("plugins")', ["plugins/deep/a.rs"], ["src/a.rs"]),
        ('cc.include("src"); write(format!("{}.rs", n))', ["src/a.h"], ["src/lib.rs"]),
        ('// ".env"\nformat!("{}.{}", a, b)', [], [".env", "a.b"]),
    ],
)
def test_code_that_runs_names_what_it_spells(code, named, others):
    spelled = Spelled(in_running_code(code))
    assert [path for path in named + others if spelled.names(path.split("/"))] == named


def test_ordinary_code_names_only_what_it_gives_to_macros():
    code = """
        #[derive(Embed)] #[folder = "dist/"] #[serde(rename = "data")] struct A;
        static D: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets");
        fn main() { fs::read(".env"); println!("see notes.txt"); assert!(load!["q.sql"].is_ok(), "secret"); }
    """
    assert in_macro_calls(code).paths == {"dist/", "assets", "q.sql"}
