"""Running doctests: compiled together where that is safe, with the verdict of plain `cargo test --doc`."""
