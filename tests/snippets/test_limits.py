"""Each limit ends a snippet by name, and leaves no process and no file."""

import os
import signal

import psutil
import pytest

from rust_ai_native.adapters.snippets.limits import COMPILER, MIB, PROGRAM
from support.programs import eventually

NAP = "std::thread::sleep(std::time::Duration::from_secs(150));"
SLEEPER = f"fn main() {{ {NAP} }}"
ENDLESS_CONSTANT = "#![allow(long_running_const_eval)] const N: u8 = loop {};"


def burst(count, work=""):
    return f"""
        if std::env::args().len() == 1 {{
            for _ in 0..{count} {{ let _ = std::process::Command::new("./main").arg("child").spawn(); }}
        }} else {{ {work} }}
        {NAP}
    """


def tree(host):
    """The sandbox's processes have no environment to be known by, so they are noted while they live."""
    return psutil.Process(host.process.pid).children(recursive=True)


def alive(processes):
    return psutil.wait_procs(list(processes), timeout=0)[1]


def running_programs(host):
    def named_main(process):
        try:
            return process.name() == "main"
        except psutil.NoSuchProcess:
            return False

    return [process for process in tree(host) if named_main(process)]


@pytest.fixture
def hit(start, tmp_path):
    def hit(tool, source, compiler=None, program=None):
        host = start(compiler or {}, program or {}, env={"TMPDIR": str(tmp_path)}, cwd=tmp_path)
        call, seen = host.begin(tool, source=source), set()
        eventually(lambda: seen.update(tree(host)) or host.answered(call))
        reply = host.finish(call)
        assert not alive(seen) and not tree(host) and not os.listdir(tmp_path)
        assert reply.is_error and f"`{reply.data.get('limit')}` limit" in reply.text, reply
        return reply.data

    return hit


@pytest.mark.parametrize(
    ("limit", "body", "allowance"),
    [
        ("cpu_time", "loop {}", {"cpu_secs": 1}),
        ("wall_time", NAP, {"wall_secs": 1}),
        ("memory", "std::hint::black_box(vec![0u8; 600 << 20]);", {}),
        ("memory", burst(3, f"let _held = vec![1u8; 30 << 20]; {NAP}"), {"memory_bytes": 64 * MIB}),
        ("stack", "fn deep(n: u64) -> u64 { deep(n + 1) + 1 } deep(0);", {}),
        ("output", 'loop { print!("no newline"); }', {}),
        ("output", 'loop { eprintln!("flood"); }', {}),
        ("output", 'print!("{}", "x".repeat(65537));', {}),
        ("processes", burst(40), {}),
        ("threads", f"for _ in 0..140 {{ std::thread::spawn(|| {{ {NAP} }}); }} {NAP}", {}),
        ("threads", f"for _ in 0..300 {{ std::thread::spawn(|| {{ {NAP} }}); }} {NAP}", {}),
        ("file_size", 'std::fs::write("big", vec![0; 17 << 20]).unwrap();', {}),
        ("folder", 'for n in 0..9 { std::fs::write(format!("{n}"), vec![0; 8 << 20]).unwrap(); }', {}),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_the_program(hit, limit, body, allowance):
    data = hit("snippet_run", f"fn main() {{ {body} }}", program=allowance)
    assert (data["ending"], data["limit"]) == ("limit", limit)


def test_an_endless_constant(hit):
    assert hit("snippet_check", ENDLESS_CONSTANT, compiler={"cpu_secs": 1})["limit"] == "cpu_time"


def test_the_compilers_output(hit):
    source = "".join(f'const N{n}: u8 = "";\n' for n in range(50))
    data = hit("snippet_run", source, compiler={"output_bytes": 20_000})
    assert (data["ending"], data["limit"]) == ("limit", "output") and data["diagnostics"]


@pytest.mark.parametrize(("limit", "size"), [("folder", "40 << 20"), ("folder", "70 << 20"), ("memory", "3 << 30")])
def test_a_static_that_is_too_large(hit, limit, size):
    source = f"static X: [u8; {size}] = [1; {size}]; fn main() {{ std::hint::black_box(&X); }}"
    assert hit("snippet_run", source)["limit"] == limit


def test_the_compilers_stack(hit):
    assert hit("snippet_check", f"const N: u8 = {'(' * 50_000}1{')' * 50_000};")["limit"] == "stack"


def test_what_is_within_the_limits_is_green(server):
    source = f"""fn main() {{
        if std::env::args().len() > 1 {{ {NAP} }}
        for _ in 0..31 {{ std::process::Command::new("./main").arg("child").spawn().unwrap(); }}
        for _ in 0..96 {{ std::thread::spawn(|| {{ {NAP} }}); }}
        std::thread::sleep(std::time::Duration::from_millis(300));
        print!("{{}}", "x".repeat(65536));
    }}"""
    assert server.call("snippet_run", source=source).status == "green"
    assert not tree(server)


def test_output_before_a_limit_is_kept(start):
    host = start(program={"cpu_secs": 1})
    assert host.call("snippet_run", source='fn main() { println!("so far"); loop {} }').data["stdout"] == "so far\n"


def test_the_descriptions_state_the_limits(server):
    run = server.tools()["snippet_run"]
    stated = PROGRAM.amounts("wall_time", "cpu_time", "memory", "processes", "threads", "file_size", "folder", "output")
    assert stated in run["description"]
    assert COMPILER.amount("cpu_time") in run["inputSchema"]["properties"]["source"]["description"]


def test_twenty_calls_get_their_own_answers_and_a_cancelled_one_disturbs_none(start):
    host = start(program={})
    cancelled = host.begin("snippet_run", source=SLEEPER)
    sleeper = eventually(lambda: running_programs(host))
    calls = [host.begin("snippet_run", source=f'fn main() {{ print!("{n}"); }}') for n in range(20)]
    host.cancel(cancelled)
    assert [host.finish(call).data["stdout"] for call in calls] == [str(n) for n in range(20)]
    assert eventually(lambda: not alive(sleeper), 30) and not host.answered(cancelled)
    assert host.close() == 0


def test_four_run_at_once_and_the_fifth_waits(start):
    host = start(program={})
    sleepers = [host.begin("snippet_run", source=SLEEPER) for _ in range(4)]
    assert eventually(lambda: len(running_programs(host)) == 4)
    fifth = host.begin("snippet_check", source="fn f() {}")
    assert not eventually(lambda: host.answered(fifth), 1)
    host.cancel(sleepers[0])
    assert host.finish(fifth).status == "green"
    assert len(running_programs(host)) == 3


@pytest.mark.parametrize("death", [signal.SIGTERM, signal.SIGKILL])
def test_the_servers_death_leaves_nothing(start, tmp_path, death):
    host = start(program={}, env={"TMPDIR": str(tmp_path)})
    host.begin("snippet_run", source=f"fn main() {{ {burst(2)} }}")
    assert eventually(lambda: len(running_programs(host)) == 3)
    programs = running_programs(host)
    host.process.send_signal(death)
    assert eventually(lambda: not alive(programs), 30) and host.leaves_nothing() and not os.listdir(tmp_path)
