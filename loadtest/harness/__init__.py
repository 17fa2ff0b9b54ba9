"""What the benchmarks share. Only the standard library is used here, so that any environment can import it."""
