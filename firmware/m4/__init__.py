"""Generators of Cortex-M4 assembly: multiprecision integers, prime fields and Keccak."""
