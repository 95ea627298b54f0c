"""Firmware that times benchmarks on a real board."""
