"""Cycle counts of real firmware, with no board on the desk."""
