"""Tags in Rust: their grammar, the items that carry them, and clap's commands."""

import pytest

pytestmark = pytest.mark.quick

TAG = '#[verifies("spec://n/A#a")]'


def test_items_symbols_and_lines(traced):
    app = traced(f"""
        //- src/a/mod.rs
        // Plain.
        /// Doc.
        {TAG}
        fn r#fn() {{
        }}
        {TAG} impl<'a, T> !Send for &'a mut Foo<T> {{}}
        impl Foo<u8> {{ {TAG} fn method() {{}} }}
        trait T {{ #[specmark::verifies("spec://n/A#a")] fn required(); }}
        mod inner {{
            #![verifies("spec://n/A#a")]
            {TAG} static S: u8 = 1;
        }}
        specmark::scope!("spec://n/A#a");
        //- tests/it/main.rs
        {TAG} union U {{ a: u8 }}
    """)
    assert app.rows("code_items", "symbol", "item_kind", "line", "end_line") == [
        ("app::a", "mod", 13, 13),
        ("app::a::<impl Send for &'amutFoo<T>>", "impl", 6, 6),
        ("app::a::Foo<u8>::method", "fn", 7, 7),
        ("app::a::T::required", "fn", 8, 8),
        ("app::a::inner", "mod", 9, 12),
        ("app::a::inner::S", "static", 11, 11),
        ("app::a::r#fn", "fn", 2, 5),
        ("app::tests::it::U", "union", 1, 1),
    ]


def test_edges(traced):
    source = r"""
        #[spec(informs = "spec://n/A#a~r2", r = 0x2u8,)]
        #[spec(deviates = r#"spec://n/A#a"#, reason = "a\u{e9}\x41\" \
               b", r = 1)]
        #[cell(seam = "S", variant = "v")]
        #[spec(/* why */ implements = "spec://n/A#a")]
        fn f() {}
    """
    assert traced({"src/lib.rs": source}).rows("edges", "verb", "uri", "pinned_r", "reason", "line") == [
        ("implements", "spec://n/A#a", None, None, 6),
        ("deviates", "spec://n/A#a", 1, 'aéA" b', 3),
        ("informs", "spec://n/A#a", 2, None, 2),
    ]


BAD_URIS = {
    "x": "spec URI must start with `spec://`, got `x`",
    "spec://a b": "spec URI must not contain whitespace: `spec://a b`",
    "spec://a/b": "spec URI must carry a `#<anchor>` fragment: `spec://a/b`",
    "spec://a#b#c": "spec URI has more than one `#`: `spec://a#b#c`",
    "spec://a#b": "spec URI path must be `<package>/<doc-path>`: `spec://a#b`",
    "spec://a/#b": "spec URI package and doc-path must be non-empty: `spec://a/#b`",
    "spec://a/b#1~2": "revision pin must be `~r<N>`, got `~2` in `spec://a/b#1~2`",
    "spec://a/b#c~rx": "revision pin must be an integer: `~rx` in `spec://a/b#c~rx`",
    "spec://a/b#c~r0": "revisions start at r1; `~r0` is invalid in `spec://a/b#c~r0`",
    "spec://a/b#1": "anchor must be an id `[A-Za-z][A-Za-z0-9_-]*`, got `#1` in `spec://a/b#1`",
}
BAD_TAGS = {
    **{f'verifies("{uri}")': message for uri, message in BAD_URIS.items()},
    "spec(x = U)": "unknown specmark verb `x`; expected one of implements, verifies, documents, deviates, informs",
    "spec(informs = U, x = 1)": "unknown specmark key `x`; expected `r` or `reason`",
    'verifies(U, reason = "x")': "unknown key `reason`; only `r` is accepted here",
    "verifies(U, r = 1, r = 1)": "duplicate `r` key",
    "verifies(U, r = 0)": "revisions start at r1; `r = 0` is invalid",
    "verifies(U, r = 4294967296)": "number too large to fit in target type",
    'spec(deviates = U, reason = " ")': "`reason` must not be empty",
    "spec(informs = U x)": "unexpected trailing tokens in `#[spec(...)]`",
    "verifies(U x)": "unexpected trailing tokens",
    "spec(deviates = U)": '`deviates` requires `reason = "…"` (PROP-014 §2.3)',
    'spec(informs = U, reason = "x")': "`reason` is only meaningful on `deviates`",
    'verifies("spec://a/b#c~r1", r = 2)': "revision pinned twice and differing: URI says `~r1`, attribute says `r = 2`",
}


def test_bad_tags_are_stored_warnings_and_give_no_item(traced):
    source = "".join(f"#[{tag}]\n".replace("U", '"spec://a/b#c"') for tag in BAD_TAGS) + "#[spec]\nfn f() {}"
    app = traced({"src/lib.rs": source})
    expected = [f"#[{tag.partition('(')[0]}(...)] does not parse: {message}" for tag, message in BAD_TAGS.items()]
    assert app.rows("warnings", "message") == [*expected, "#[spec] without arguments"]
    assert app.rows("code_items", "symbol") == []


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ('#[cfg_attr(test, spec(implements = "spec://n/A#a"))] fn f() {}', "unread-tag"),
        (f"enum E {{ {TAG} A }}", "unread-tag"),
        (f"impl S {{ {TAG} const C: u8 = 1; }}", "unread-tag"),
        (f"fn f() {{ {TAG} fn g() {{}} }}", "unread-tag"),
        ('fn f() { scope!("spec://n/A#a"); }', "unread-tag"),
        ('scope!("spec://n/A");', "invalid-scope"),
    ],
)
def test_a_tag_that_gives_no_edge_is_reported(traced, source, code):
    app = traced({"src/lib.rs": source})
    assert app.notes(code) == [("src/lib.rs", 1)]
    assert app.rows("edges", "uri") == app.rows("warnings", "code") == []


def test_what_only_looks_like_a_tag_is_not_reported(traced):
    app = traced({"src/lib.rs": f'// {TAG}\nfn f() {{ spec(r#"{TAG}"#); quote! {{ {TAG} }}; scope!(|s| 1); }}'})
    assert app.notes("unread-tag") == [] and app.rows("edges", "uri") == []


def test_commands(traced):
    app = traced("""
        //- src/main.rs
        #[derive(clap::Parser)]
        #[command(about = "a, b", name = "tool")]
        struct Cli { quiet: bool, #[command(subcommand)] command: cli::Cmd }
        #[derive(Parser)] #[command(name = "pair")] struct Pair(#[command(subcommand)] pub One);
        #[derive(Subcommand)] enum One { Go }
        //- src/cli.rs
        #[derive(Debug, Subcommand)]
        enum Cmd {
            /// Doc.
            HTTPServer {
                port: u16,
            },
            #[command(name = "ls")] List,
            V2,
        }
    """)
    assert app.rows("code_items", "symbol", "item_kind", "file", "line", "end_line") == [
        ("pair go", "command", "src/main.rs", 5, 5),
        ("tool http-server", "command", "src/cli.rs", 3, 6),
        ("tool ls", "command", "src/cli.rs", 7, 7),
        ("tool v-2", "command", "src/cli.rs", 8, 8),
    ]
    assert app.notes("command-spelling") == [("src/cli.rs", 8)] and "`v2`" in app.write().text


def test_commands_that_cannot_be_stored(traced):
    app = traced("""
        //- src/main.rs
        #[derive(Parser)] struct A { #[command(subcommand)] command: Cmd }
        #[derive(Parser)] #[command(name = "b")] struct B { #[command(subcommand)] command: Option<Cmd> }
        #[derive(Subcommand)] enum Cmd { V2 }
    """)
    assert app.rows("warnings", "code", "line") == [("command-root-unnamed", 1), ("command-root-no-enum", 2)]
    assert "they are `b v2`" in app.write().text
