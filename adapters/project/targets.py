"""Where cargo finds targets by itself, with no entry in the manifest. Paths start at the folder of the package."""

TARGET_FILES = ("build.rs", "src/lib.rs", "src/main.rs")
DEV_TARGET_FOLDERS = ("tests", "examples", "benches")
TARGET_FOLDERS = ("src/bin", *DEV_TARGET_FOLDERS)
"""In each of these, every `NAME.rs` and every `NAME/main.rs` is the root of a crate."""


def is_target_root(path: str) -> bool:
    place = path.removesuffix("/main.rs")
    is_in_a_target_folder = any(each.rpartition("/")[0] in TARGET_FOLDERS for each in (path, place))
    return path in TARGET_FILES or (is_in_a_target_folder and path.endswith(".rs"))
