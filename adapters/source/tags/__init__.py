"""What a Rust file says about traceability: its tags, their `spec://` URIs, its `pub` items and its clap commands."""
