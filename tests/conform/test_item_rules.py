"""The rules about doctests, errors, cells, and the shape of a file."""

import pytest

pytestmark = pytest.mark.quick

REGISTRY = 'registry_file = "src/registry.rs"\nregistry_gated_crate = "app"'


def test_the_seam_needs_doctests(check):
    check("""
        //- src/lib.rs
        pub fn bare() {} //~ seam-has-doctest app::bare
        /// ```
        /// app::shown();
        /// ```
        pub fn shown() {}
        pub(crate) fn inner() {}
        pub const LIMIT: u8 = 1;
        pub union Bits { a: u8 } //~ seam-has-doctest app::Bits
        impl Bits { pub fn method() {} }
        fn body() { pub struct r#Nested; } //~ seam-has-doctest app::r#Nested
        //- src/some-part/mod.rs
        pub trait Seam {} //~ seam-has-doctest app::some-part::Seam
        pub fn elsewhere() {}
    """)


@pytest.mark.parametrize(
    ("docs", "counts"),
    [
        ("/// ```rust,no_run\n/// f();\n/// ```", True),
        ("/// ~~~\n/// f();\n/// ~~~", True),
        ("/** Example:\n * ```\n * f();\n * ```\n */", True),
        ('#[doc = "```"]\n#[doc = "f();"]\n#[doc = "```"]', True),
        ("/// ```text\n/// a\n/// ```\n/// ```should_panic\n/// f();\n/// ```", True),
        ("/// ```text\n/// a\n/// ```", False),
        ("/// ```rust,ignore\n/// f();\n/// ```", False),
        ("/// ````text\n/// ```\n/// ````", False),
        ("// ```\n// f();\n// ```", False),
        ("//! ```\n//! f();\n//! ```", False),
    ],
)
def test_a_doctest_is_what_rustdoc_compiles(app, docs, counts):
    assert (app.write({"src/lib.rs": f"{docs}\npub fn f() {{}}"}).new() == []) == counts


def test_public_types_need_a_doctest_or_a_documents_edge(check):
    text = """
        pub struct Bare; //~ pub-doctest app::a::Bare
        #[spec(documents = "spec://p/d#a")]
        pub enum Explained {}
        #[spec(implements = "spec://p/documents#a")]
        pub enum NotExplained {} //~ pub-doctest app::a::NotExplained
        pub fn function() {}
    """
    check(text, rust='gated_pub_doctest = ["app"]')
    check(text.replace("//~", "//"))


def test_errors_cite_their_requirement(check):
    check("""
        enum Bare {
            #[error("no citation")]
            A, //~ error-enum-cites-req app::a::Bare; error-message-cites-req Bare::A
            #[error(transparent)]
            B(Inner),
            #[error(r"raw")]
            C, //~ error-message-cites-req Bare::C
        }
        #[spec(implements = "spec://p/d#a")]
        enum Cited { #[error("see spec://p/d#a: {0}")] A(u8), #[other::error("not ours")] B }
        #[error("a struct")]
        struct Alone; //~ error-enum-cites-req app::a::Alone; error-message-cites-req Alone
    """)


def test_an_error_enum_is_reported_in_each_file(check):
    check("""
        //- src/lib.rs
        enum Error { #[error(transparent)] A(E) } //~ error-enum-cites-req app::Error
        //- src/main.rs
        enum Error { #[error(transparent)] A(E) } //~ error-enum-cites-req app::Error
    """)


def test_cells_are_constructed_only_in_the_registry(check):
    text = """
        //- src/sat.rs
        #[cell(seam = "Solver", variant = "sat")]
        struct SatSolver;
        impl Solver for SatSolver { fn me() -> SatSolver { Self::new() } }
        //- src/registry.rs
        fn solver() { SatSolver::new(); SatSolver::default(); }
        //- src/user.rs
        fn f(given: SatSolver, SatSolver { a }: SatSolver) {
            sat::SatSolver::<u8>::new(); //~ R-001 SatSolver
            SatSolver::default(); //~ R-001 SatSolver
            let a = SatSolver { a: 1 }; //~ R-001 SatSolver
            Box::new(crate::sat::SatSolver); //~ R-001 SatSolver
            SatSolver(1).solve(); //~ R-001 SatSolver
            vec![Box::new(SatSolver)]; //~ R-001 SatSolver
            let SatSolver(b): SatSolver = given;
            SatSolver::describe(); Kind::SatSolver; OtherSatSolver::new(); size_of::<SatSolver>();
            assert!(matches!(given, SatSolver { .. }));
        }
        //- tests/it.rs
        use app::sat::SatSolver;
    """
    check(text, rust=REGISTRY)
    check(text.replace("//~", "//"))


def test_cells_do_not_import_their_siblings(check):
    check("""
        //- src/a.rs
        use crate::b::BS; //~ R-002 b
        use app::b; //~ R-002 b
        use super::b::helper; //~ R-002 b
        use crate::{seam::S, b::{BS as Other, helper}}; //~ R-002 b
        use crate::b as renamed; //~ R-002 b
        use crate::cells::c::CS; //~ R-002 c
        use crate::{bb::Other, seam::*, a::AS, cells::Shared};
        use other::b::BS;
        mod tests { use super::*; use super::b::Local; }
        #[cell(seam = "S", variant = "a")] struct AS;
        //- src/b.rs
        #[cell(seam = "S", variant = "b")] struct BS;
        //- src/cells/c/mod.rs
        pub use self::d::DS;
        #[cell(seam = "S", variant = "c")] struct CS;
        //- src/cells/c/d.rs
        use super::Shared;
        use super::CS; //~ R-002 c
        #[cell(seam = "S", variant = "d")] struct DS;
        //- src/no_cell.rs
        use crate::b::BS;
        //- tests/it.rs
        use app::{AS, BS, CS, DS};
    """)


def test_a_cell_needs_a_test_that_names_it_whole(check):
    check("""
        //- src/a.rs
        #[cell(seam = "S", variant = "imported")] struct ImportedS;
        #[cell(seam = "S", variant = "made")] struct MadeS;
        #[cell(seam = "S", variant = "defaulted")] struct DefaultedS;
        #[cell(seam = "S", variant = "part")] struct PartS; //~ cell-has-oracle PartS
        #[cell(seam = "S", variant = "inside")] struct InsideS; //~ cell-has-oracle InsideS
        //- src/tests/unit.rs
        use crate::a::InsideS;
        //- tests/it.rs
        use app::a::{ImportedS as Subject, PartSOther, *};
        #[test]
        fn t() { MadeS::new(); assert!(DefaultedS::default().works()); } // PartS
    """)


def test_a_cells_name_is_its_variant_and_seam(check):
    check("""
        //- src/a.rs
        #[cell(variant = "two-step_v2", seam = "DepSolver")] struct TwoStepV2DepSolver;
        #[cell(seam = "DepSolver", variant = "sat")] struct Sat; //~ cell-name-is-computed Sat
        //- tests/it.rs
        use app::{Sat, TwoStepV2DepSolver};
    """)


def test_only_sources_have_a_line_budget(app):
    app.policy("max_file_lines = 2").write({"src/fits.rs": "\n\n", "src/long.rs": "\n\n//", "tests/it.rs": "\n" * 9})
    assert app.new() == ["file-length|src/long.rs"]


COMMENTS = """
    // MUST: at the top
    const GLOB: &str = "crates/*";
    const TEXT: &str = "

    // MUST: in a string
    ";
    // MUST: in the middle //~ invariant-comment-position MUST:#2
    /* NEVER: in a block */ //~ invariant-comment-position NEVER:#0
    // must: not a marker. NOTE: nor this
    // NOTE: only if configured
    #[test] fn t() { /*
    MUST: in a test */ }



    // MUST: at the bottom


    fn last() {}
"""


def test_invariants_stay_out_of_the_middle_third(check):
    check(COMMENTS, top="invariant_comment_min_file_lines = 19")
    check(COMMENTS.replace("//~", "//"), top="invariant_comment_min_file_lines = 20")


def test_a_marker_in_a_string_is_no_comment(check):
    check('\nconst A: &str = "\n\n// MUST: text\n";\n\nfn f() {}', top="invariant_comment_min_file_lines = 1")


def test_configured_markers_replace_the_usual_ones(check):
    text = COMMENTS.replace("//~", "//").replace("configured", "configured //~ invariant-comment-position NOTE:#0")
    check(text, top='invariant_comment_min_file_lines = 1\ninvariant_comment_markers = ["NOTE:"]')
