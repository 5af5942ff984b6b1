"""no-unwrap-in-domain, ambient-env, unsafe-gate and declared-test-matrices; test code and deviations."""

import pytest

pytestmark = pytest.mark.quick


def test_unwraps_are_numbered_per_method_outside_tests(check):
    check("""
        fn a(x: Option<u8>) -> u8 { x.unwrap() } //~ no-unwrap-in-domain unwrap#0
        #[test]
        fn t() { x.unwrap(); }
        #[tokio::test]
        async fn u() { x.unwrap(); }
        #[cfg(test)]
        mod tests { fn helper() { x.unwrap(); } }
        fn b() {
            x
                .expect("why") //~ no-unwrap-in-domain expect#0
                . /* aside */ unwrap::<u8>(); //~ no-unwrap-in-domain unwrap#1
        }
    """)


def test_what_only_looks_like_an_unwrap_is_left_alone(check):
    check(r"""
        /// x.unwrap()
        #[expect(dead_code)]
        fn unwrap(x: Thing<'_>) {
            /* x.unwrap() /* nested */ x.unwrap() */
            let _ = ("x.unwrap()", '"', r#"" x.unwrap()"#, r"\", b"\" x.unwrap()", 0..expect(1));
            x.unwrap_or(1); x.unwrap; x.éunwrap(); Wrapper::unwrap(x);
        }
        macro_rules! sure { ($x:expr) => { $x.unwrap() } }
        fn generate() { quote! { x.unwrap() }; }
    """)


def test_only_gated_sources_are_held_to_the_gated_rules(app):
    body = "fn f() { x.unwrap(); std::env::var(k); }"
    assert app.write({"tests/it.rs": body}).new() == []
    assert app.write({"src/a.rs": body, "conform.toml": '[rust]\nroots = ["."]'}).new() == []


def test_sites_that_the_reference_misses_shift_no_number(check):
    check("""
        fn f() {
            format!("{}", x.unwrap()); //~ no-unwrap-in-domain unwrap#+0
            Option::unwrap(x); //~ no-unwrap-in-domain unwrap#+1
            all.map(Result::<u8, E>::unwrap); //~ no-unwrap-in-domain unwrap#+2
            if !(x.unwrap()) {} //~ no-unwrap-in-domain unwrap#0
            vec![unsafe { g() }]; //~ unsafe-gate block#+0
            unsafe { g() } //~ unsafe-gate block#0
        }
        unsafe impl Send for S {} //~ unsafe-gate impl#+0
        trait T { unsafe fn raw(); } //~ unsafe-gate fn raw#+0
        impl T for S { unsafe fn raw() {} } //~ unsafe-gate fn raw#0
    """)


def test_code_is_a_test_only_if_its_predicate_requires_it(check):
    check("""
        #[cfg(not(test))]
        fn a() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#+0
        #[cfg(feature = "latest")]
        mod b { fn f() { x.unwrap(); } } //~ no-unwrap-in-domain unwrap#+1
        #[cfg(any(test, feature = "x"))]
        fn c() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#+2
        #[cfg(all(unix, any(test, all(test, miri))))]
        fn d() { x.unwrap(); }
        #[cfg(not(not(test)))]
        fn e() { x.unwrap(); }
        #[cfg_attr(test, allow(unused))]
        fn f() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#0
    """)


def test_test_code_that_the_reference_flags_keeps_its_numbers(check):
    check("""
        #[cfg(test)]
        impl S { fn a() { x.unwrap(); } }
        impl S {
            #[cfg(test)]
            fn b() { x.unwrap(); }
            fn c() {
                #[cfg(test)]
                let y = if a { x.unwrap() } else { x.unwrap() };
                match y {
                    #[cfg(test)]
                    Y { a } => x.unwrap(),
                    _ => x.unwrap(), //~ no-unwrap-in-domain unwrap#5
                }
            }
        }
        mod inner { #![cfg(test)] fn f() { x.unwrap(); } }
        proptest! {
            #[test]
            fn holds<A, B>(a in 0..9) { x.unwrap(); }
            fn helper() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#+0
        }
    """)


def test_files_that_only_tests_declare_are_test_code(check):
    check("""
        //- src/lib.rs
        #[cfg(test)] mod suite;
        #[cfg(test)] #[path = "../src/elsewhere/moved.rs"] mod moved;
        mod outer { #[cfg(test)] mod t; }
        mod marked;
        #[cfg(not(test))] mod real;
        mod shared;
        #[cfg(test)] #[path = "shared.rs"] mod again;
        #[cfg(test)] mod tests { pub fn helper() {} }
        //- src/suite.rs
        mod helpers;
        fn f() { x.unwrap(); }
        //- src/suite/helpers/mod.rs
        pub trait Fake {}
        fn f() { x.unwrap(); std::env::var(k); }
        //- src/elsewhere/moved.rs
        mod beside;
        //- src/elsewhere/beside.rs
        fn f() { x.unwrap(); }
        //- src/outer/t.rs
        fn f() { x.unwrap(); }
        //- src/marked.rs
        //! Only for tests.
        #![cfg(test)]
        fn f() { x.unwrap(); }
        //- src/bin/tool.rs
        #[cfg(test)] mod checks;
        //- src/bin/checks.rs
        fn f() { x.unwrap(); }
        //- tests/fixture/src/lib.rs
        pub fn f() { x.unwrap(); }
        //- src/real.rs
        fn f() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#+0
        //- src/shared.rs
        fn f() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#+0
    """)


def test_a_deviation_acknowledges_its_function_if_it_gives_a_reason(check):
    reply = check("""
        #[specmark::spec(deviates = "spec://p/d#a", reason = "proved above")]
        unsafe fn a() { x.unwrap(); fn nested() { std::env::var(k); } }
        impl S {
            #[spec(deviates, reason = r#"also "fine""#)]
            fn b() { x.unwrap(); }
        }
        #[spec(deviates)]
        fn bare() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#2
        #[spec(deviates = "spec://p/d#a", reason = " ")]
        fn blank() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#3
        #[spec(deviates = "spec://p/d#a", reason = "too wide")]
        impl S { fn c() { x.unwrap(); } } //~ no-unwrap-in-domain unwrap#4
        #[spec(implements = "spec://p/d#deviates", reason = "not one")]
        fn d() { x.unwrap(); } //~ no-unwrap-in-domain unwrap#5
    """)
    assert reply.data["findings"] == 8


def test_environment_reads_are_found_however_they_are_imported(check):
    check("""
        use std::env::{self as process, var, var_os as raw};
        fn f() {
            std::env::var("A"); //~ ambient-env var#0
            env::set_var("A", "b"); //~ ambient-env set_var#0
            var("A"); //~ ambient-env var#+0
            raw("A"); //~ ambient-env var_os#+0
            process::remove_var("A"); //~ ambient-env remove_var#+0
            std::env::vars(); //~ ambient-env vars#+0
            names.map(std::env::var); //~ ambient-env var#+1
            stats.var(); other::var(); std::env::args(); env!("A");
        }
    """)


def test_env_roots_and_audit_crates_are_free(check):
    check("\nfn f() { std::env::var(k); }", rust='env_roots = ["./src/a.rs"]')
    check("\nfn f() { std::env::var(k); unsafe { g() } }", rust='audit_crates = ["app"]')


def test_unsafe_code_counts_in_tests_too(check):
    check("""
        //- tests/it.rs
        #[test]
        fn t() {
            #[allow(unsafe_code)] //~ unsafe-gate block#0
            unsafe { g() }
        }
        pub unsafe extern "C" fn raw() {} //~ unsafe-gate fn raw#0
        unsafe trait Marker {}
        unsafe extern "C" { unsafe fn foreign(); }
        type Callback = unsafe fn(u8);
    """)


def test_generated_test_cases_are_flagged(check):
    check("""
        #[test]
        fn t() {
            for mask in 0..(0x1u32 << n) {} //~ declared-test-matrices bitmask#0
            for a in 0..2 { for row in rows { for b in (0..2) {
                for c in 0..=2 {} //~ declared-test-matrices nested-loops#0
            } } }
            for a in 0..2 { for b in 0..2 {} for c in 0..2 {} }
            for mask in 0..(2 << n) { for other in 0..size(1 << n) {} }
        }
        fn production() { for mask in 0..1 << n {} }
        #[cfg(not(test))]
        fn also_production() { for mask in 0..1 << n {} }
    """)
