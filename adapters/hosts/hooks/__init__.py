"""`rust-ai-native hook`: one engine for every host's hooks, at an agent's start, after an edit and at a stop."""
