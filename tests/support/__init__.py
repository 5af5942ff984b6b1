"""What the tests, the demo and the benchmarks share: a host, the executables, and small projects."""
