"""The type oracle: answers about Rust that is saved, or only drafted."""
