"""The part of `init --adopt` that builds: what passes today, and in which configurations."""
