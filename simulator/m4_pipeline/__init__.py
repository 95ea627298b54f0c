"""Cortex-M4 timing."""
