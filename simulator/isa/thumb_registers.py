"""Register numbers of ARMv7E-M. r0 to r15 are 0 to 15."""

SP = 13
LR = 14
PC = 15
N = 16
Z = 17
C = 18
V = 19
Q = 20
GE = 21
FPSCR = 22
S0 = 32
"""s0 to s31 follow; d0 is s0 and s1."""

CORE_NAMES = ("r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "sp", "lr", "pc")
