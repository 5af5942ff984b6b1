"""A Language Server Protocol client, and the rust-analyzer session built on it."""
