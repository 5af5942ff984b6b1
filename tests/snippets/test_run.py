import pytest


def main(body):
    return f"fn main() {{ {body} }}"


def dies_of(signal: int) -> str:
    """A program that restores the signal's default action, since Rust ignores SIGPIPE, and then raises it."""
    functions = 'unsafe extern "C" { fn signal(number: i32, action: usize) -> usize; fn raise(number: i32) -> i32; }'
    return functions + main(f"unsafe {{ signal({signal}, 0); raise({signal}); }}")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            main('print!("a\\nb"); eprint!("c");'),
            {"status": "green", "ending": "exited", "exit_code": 0, "stdout": "a\nb", "stderr": "c"},
        ),
        (main("std::process::exit(3)"), {"status": "red", "ending": "exited", "exit_code": 3}),
        (main("std::process::exit(101)"), {"ending": "exited", "exit_code": 101}),
        (main("std::process::exit(134)"), {"ending": "exited", "exit_code": 134, "signal": None}),
        (main("std::process::exit(130)"), {"ending": "exited", "exit_code": 130, "signal": None}),
        (dies_of(2), {"status": "red", "ending": "signalled", "signal": "SIGINT", "stderr": ""}),
        (dies_of(13), {"status": "red", "ending": "signalled", "signal": "SIGPIPE", "stderr": ""}),
        (main("std::process::abort()"), {"status": "red", "ending": "signalled", "signal": "SIGABRT", "stderr": ""}),
        (main("unsafe { (8 as *mut u8).write_volatile(0) }"), {"ending": "signalled", "signal": "SIGSEGV"}),
        (main('"x".parse::<u8>().unwrap();'), {"status": "red", "ending": "panicked", "exit_code": 101}),
        (main("let _ = std::hint::black_box(255u8) + 1;"), {"ending": "panicked"}),
        (main("let _ = std::thread::spawn(|| panic!()).join();"), {"status": "green", "ending": "exited"}),
        (main("std::io::Write::write_all(&mut std::io::stdout(), &[255, 10]).unwrap();"), {"stdout": "\ufffd\n"}),
        (main('let n: u8 = "";'), {"status": "red", "ending": "not_compiled", "exit_code": None}),
        ('#![crate_type = "lib"] pub fn f() {}', {"status": "red", "ending": "not_compiled"}),
    ],
)
def test_ending(server, source, expected):
    reply = server.call("snippet_run", source=source)
    assert {name: reply.data.get(name) for name in expected} == expected, reply
    assert reply.is_error == (reply.status == "red")


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("#[test] fn a() {} #[test] #[should_panic] fn b() { panic!() }", "green", "2 passed; 0 failed"),
        ("#[test] fn a() {} #[test] fn b() { assert_eq!(1, 2) }", "red", "panicked: 1 passed; 1 failed"),
        ("fn main() {}", "red", "no test ran"),
        ("#[test] #[ignore] fn a() {}", "red", "no test ran"),
        ("#[test] fn a() { std::process::exit(0) } #[test] fn b() { panic!() }", "red", "before the tests finished"),
    ],
)
def test_tests(server, source, status, words):
    reply = server.call("snippet_run", source=source, tests=True)
    assert reply.status == status and words in reply.data["verdict"], reply


def test_input_of_the_largest_size_arrives_whole(server):
    source = main('let s = std::io::read_to_string(std::io::stdin()).unwrap(); print!("{} {}", s.len(), &s[..2]);')
    assert server.call("snippet_run", source=source, stdin="é" * 512 * 1024).data["stdout"] == "1048576 é"


def test_unread_input_blocks_nothing(server):
    assert server.call("snippet_run", source=main(""), stdin="x" * 1024 * 1024).status == "green"


def test_the_text_stands_alone(server):
    text = server.call("snippet_run", source=main('let n = 1; println!("out{}", 1); panic!("err{}", 2)')).text
    assert all(words in text for words in ("panicked", "out1", "err2", "unused variable", "rustc 1."))


@pytest.mark.parametrize(
    ("source", "tests", "shown", "absent"),
    [
        (main('panic!("x")'), False, "thread 'main' panicked at main.rs:1", "' ("),
        ("#[test] fn a() { panic!() }", True, "thread 'a' panicked at main.rs:1", "finished in"),
        ('unsafe extern "C" { fn nope(); }' + main("unsafe { nope() }"), False, "nope", "rustup"),
    ],
)
def test_the_same_request_gives_the_same_result(server, source, tests, shown, absent):
    first, second = (server.call("snippet_run", source=source, tests=tests) for _ in range(2))
    assert first == second
    assert shown in first.text and absent not in first.text
