"""Builds SIKE and SIDH, runs them in the emulator and checks what they compute."""
