"""Experiments built on the public API."""
