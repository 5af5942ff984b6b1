"""What `scripts/bench` runs. Each module has a `run(bench)`; `harness` describes `bench`."""
