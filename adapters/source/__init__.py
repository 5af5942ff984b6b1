"""One cached tree-sitter pass over the Rust files, which serves conform, specmap, health and the oracle."""
