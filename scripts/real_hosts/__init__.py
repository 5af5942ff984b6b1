"""Real agent hosts, run against the server with a scripted model."""
