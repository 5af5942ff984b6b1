"""Typed tools, their two faces (MCP and the command line), runs and child processes. Knows nothing of Rust."""

NAME = "rust-ai-native"
VERSION = "1.0.0"
