"""Firmware images: loading, symbols, source lines and the cross toolchain."""
