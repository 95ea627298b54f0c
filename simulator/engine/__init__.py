"""Runs a program under a timing model. Only this package imports Unicorn."""
