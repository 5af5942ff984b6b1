"""All that knows Rust: one folder per capability, each an engine plus its thin tool declarations."""
