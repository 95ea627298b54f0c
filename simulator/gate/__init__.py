"""The CI gate: benchmarks from boardless.toml, held to their limits and to a recorded baseline."""
