"""How many runs of `cargo check` one call takes."""

import os

from support.programs import commit_all
from support.projects import manifest, write

GOOD, BAD = "pub fn f() -> u32 { 1 }\n", 'pub fn f() -> u32 { "a" }\n'


def counted(check, host, root, *arguments, **more):
    def builds():
        return sum("cargo check" in event["command"] for event in host.events("child.started"))

    before = builds()
    reply = check(root, *arguments, host=host, **more)
    return reply.status, builds() - before


def test_a_draft_takes_one_build_once_the_saved_files_are_built(check, project, serve, no_analyzer):
    names = [f"outside{number}" for number in range(12)]
    for name in names:
        project({"Cargo.toml": manifest(name), "src/lib.rs": ""}, name)
    needs = "".join(f'{name}.path = "../{name}"\n' for name in names)
    root = project({"Cargo.toml": manifest(extra=f"[dependencies]\n{needs}"), "src/lib.rs": ""})
    host = serve(root, env=no_analyzer)
    assert counted(check, host, root, content=GOOD) == ("green", 2)
    assert counted(check, host, root, content=BAD) == ("red", 1)


def test_many_drafts_beside_an_old_error_share_one_probe(check, project, serve, no_analyzer):
    names = [f"m{number}" for number in range(12)]
    modules = "".join(f"pub mod {name};\n" for name in [*names, "old"])
    root = project({"src/lib.rs": modules, "src/old.rs": BAD} | {f"src/{name}.rs": "" for name in names})
    commit_all(root)
    drafts = [{"file": f"src/{name}.rs", "content": GOOD} for name in names[1:]]
    assert counted(check, serve(root, env=no_analyzer), root, "src/m0.rs", GOOD, drafts=drafts) == ("green", 3)


def test_no_call_takes_more_than_ten_builds_and_the_next_goes_on(check, project, serve, no_analyzer):
    """rustc names only one file of this chain in each build."""
    root = project({".gitignore": "gen/\n", "src/lib.rs": 'include!("../gen/0.in");\n'})
    commit_all(root)
    write(root, {f"gen/{number}.in": f'include!("{number + 1}.in");' for number in range(12)} | {"gen/12.in": ""})
    host = serve(root, env=no_analyzer)
    assert counted(check, host, root) == ("refused", 10)
    assert counted(check, host, root) == ("green", 4)


def test_a_script_that_fails_anyway_is_lent_the_ignored_files_once(check, project, serve, no_analyzer, holders):
    secret = f"m{os.urandom(6).hex()}"
    root = project({".gitignore": ".env\n", ".env": secret, "build.rs": "fn main() { panic!() }"})
    commit_all(root)
    assert counted(check, serve(root, env=no_analyzer), root, content=GOOD) == ("refused", 3)
    assert holders(secret) == []
