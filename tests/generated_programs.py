"""Random Thumb functions that terminate and stay inside their buffer, for holding the two engine paths equal.

Register roles: r6 is the buffer, r7 counts loops, r12 is a scratch pointer, and the rest hold data.
"""

import random

BUFFER_BYTES = 4096
DATA = ["r0", "r1", "r2", "r3", "r4", "r5", "r8", "r9", "r10", "r11"]
OPPOSITE = {"eq": "ne", "cs": "cc", "mi": "pl", "vs": "vc", "hi": "ls", "ge": "lt", "gt": "le"}
OPPOSITE |= {second: first for first, second in OPPOSITE.items()}

HEADER = """
.syntax unified
.thumb
.text
.global main, SysTick_Handler, PendSV_Handler
.thumb_func
main: bx lr
.thumb_func
SysTick_Handler:            @ leaves a trace of where and when it struck
    ldr r0, =interrupts
    ldr r1, [r0]
    ldr r2, [sp, #24]
    ldr r3, =0xE0001004
    ldr r3, [r3]
    add r1, r2, r1, ror #5
    eors r1, r3
    str r1, [r0]
    tst r1, #6
    it eq
    vmoveq s0, r1
    bx lr
.thumb_func
PendSV_Handler: b SysTick_Handler
.ltorg
.balign 4
table: .rept 64
    .word 0x9e3779b9, 0x7f4a7c15, 0x00000003, 0xfffffff0
.endr
.data
.balign 4
.global interrupts
interrupts: .word 0
.text
"""


class Generator:
    def __init__(self, seed, *, devices=(), interrupts=False):
        self.random = random.Random(seed)
        self.seed, self.devices, self.interrupts = seed, devices, interrupts
        self.labels = 0
        self.callees = []

    def label(self):
        self.labels += 1
        return f".L{self.seed}_{self.labels}"

    def data(self, count):
        return self.random.sample(DATA[:6] if self.random.random() < 0.5 else DATA, count)

    def single(self):
        """One instruction that may stand in an IT block, with {c} for its condition."""
        pick, number = self.random.choice, self.random.randrange
        a, b, c, d = self.data(4)
        return pick(
            [
                f"{pick(['add', 'sub', 'eor', 'adc', 'orr', 'bic', 'sbc'])}{pick(['', 's'])}{{c}} {a}, {b}, {c}",
                f"{pick(['add', 'rsb', 'eor'])}{{c}} {a}, {b}, {c}, {pick(['lsl', 'asr', 'ror'])} #{number(1, 32)}",
                f"{pick(['lsl', 'lsr', 'asr'])}{pick(['', 's'])}{{c}} {a}, {b}, {pick([c, f'#{number(1, 32)}'])}",
                f"{pick(['cmp', 'tst', 'cmn'])}{{c}} {a}, {pick([b, f'#{number(256)}'])}",
                f"mov{{c}} {a}, #{number(256)}",
                f"{pick(['umaal', 'umull', 'smlal', 'mla', 'smlad', 'smlabt'])}{{c}} {a}, {b}, {c}, {d}",
                f"{pick(['uadd8', 'qsub16', 'sel', 'mul', 'udiv', 'sdiv'])}{{c}} {a}, {b}, {c}",
                f"{pick(['clz', 'rbit', 'rev', 'uxth', 'sxtb'])}{{c}} {a}, {b}",
                f"{pick(['ldr', 'str', 'ldrh', 'strh', 'ldrsb', 'strb'])}{{c}} {a}, [r6, #{number(3000)}]",
                f"{pick(['ldr', 'str'])}{{c}} {a}, [{pick(['r6', 'sp'])}, #{4 * number(1, 8)}]",
                f"{pick(['ldr', 'str'])}{{c}} {a}, [{pick(['r6', 'sp'])}, #{4 * number(1, 8)}]",
                f"{pick(['ldrd', 'strd'])}{{c}} {a}, {b}, [r6, #{4 * number(200)}]",
                f"{pick(['vldr', 'vstr'])}{{c}} {pick(['s', 'd'])}{number(8)}, [r6, #{4 * number(200)}]",
                f"vmov{{c}} {pick([f's{number(8)}, {a}', f'{a}, s{number(8)}'])}",
                f"{pick(['vadd', 'vmul', 'vfma', 'vdiv'])}{{c}}.f32 s{number(8)}, s{number(8)}, s{number(8)}",
                pick([f"msr{{c}} APSR_nzcvq, {a}", f"mrs{{c}} {a}, APSR", f"rrxs{{c}} {a}, {b}", f"movt{{c}} {a}, #7"]),
                pick([f"bfi{{c}} {a}, {b}, #3, #9", f"usat{{c}} {a}, #7, {b}", f"uxtab{{c}} {a}, {b}, {c}, ror #8"]),
                "nop{c}",
            ]
        )

    def it_block(self, lines=None):
        lines = lines or [self.single() for _ in range(self.random.randint(1, 4))]
        first = self.random.choice(list(OPPOSITE))
        pattern = ["t", *(self.random.choice("te") for _ in lines[1:])]
        conditions = [first if letter == "t" else OPPOSITE[first] for letter in pattern]
        return [f"i{''.join(pattern)} {first}", *(x.replace("{c}", c) for x, c in zip(lines, conditions, strict=True))]

    def indirect_access(self):
        pick, number = self.random.choice, self.random.randrange
        a, b, c = self.data(3)
        access = pick(["ldr", "str", "ldrh", "strb"])
        several = ", ".join(sorted(self.data(number(2, 5)), key=DATA.index))
        aligned = [f"and r12, {a}, #0xff0", "add r12, r6, r12, lsr #1"]
        return pick(
            [
                [f"ubfx r12, {a}, #{number(20)}, #11", f"{access} {b}, [r6, r12]"],
                [*aligned, f"{pick(['ldm', 'stm'])} r12!, {{{several}}}", f"{access} {b}, [r12], #4"],
                [*aligned, "str r12, [sp]", self.single().format(c=""), "ldr r12, [sp]", f"{access} {b}, [r12, #1]!"],
                [*aligned, "vmov s9, r12", "vmov r12, s9", f"{access} {b}, [r12, #{number(64)}]"],
                # A store that sometimes changes what the next load brings, which then picks an address.
                [f"and r12, {a}, #12", f"str {b}, [r6, r12]", f"ldrb {c}, [r6, #4]", f"{access} {b}, [r6, {c}]"],
                ["movw r12, #:lower16:table", "movt r12, #:upper16:table", f"uxtb {a}, {a}", f"ldr {b}, [r12, {a}]"],
                [f"ldr {a}, 1f", "b 2f", ".balign 4", f"1: .word {number(1 << 32)}", "2:"],
                ["mov r12, #0", *self.it_block([f"usad8{{c}} r12, {a}, {b}", f"{access}{{c}} {c}, [r6, r12]"])],
                [f"vcmp.f32 s{number(8)}, s{number(8)}", "vmrs APSR_nzcv, fpscr", *self.it_block()],
                [f"vcmp.f32 s{number(8)}, #0", "b 1f", "1:", "vmrs APSR_nzcv, fpscr", *self.it_block()],
                self.it_block([f"vcmp{{c}}.f32 s1, s{number(8)}", "vmrs{c} APSR_nzcv, fpscr", self.single()]),
                [f"ldrex {a}, [r6]", f"strex {b}, {c}, [r6]", f"ldrb {a}, [r6]", f"ldr {b}, [r6, {a}]"],
                ["mov r12, sp", f"and {a}, {a}, #0xf8", f"sub {a}, sp, {a}", f"mov sp, {a}", "mov sp, r12"],
            ]
        )

    def device_access(self):
        (a,) = self.data(1)
        address, values = self.random.choice(self.devices)
        point = [f"movw r12, #{address & 0xFFFF}", f"movt r12, #{address >> 16}"]
        if not values:
            read = f"ldr{{c}} {a}, [r12]"
            return point + self.random.choice([[read.format(c="")], self.it_block([read, self.single()])])
        value = self.random.choice(values)
        write = f"str{{c}} {a}, [r12]"
        ending = self.random.choice([[write.format(c="")], self.it_block([write, self.single()])])
        return [*point, f"movw {a}, #{value & 0xFFFF}", f"movt {a}, #{value >> 16}", *ending]

    def control_flow(self, depth):
        pick = self.random.choice
        (a,), first, second = self.data(1), self.label(), self.label()
        kind = pick(["loop", "skip", "cbz", "table", "call", "call", "page", "straight", "masked"])
        if kind == "loop":
            body = self.body(depth + 1)
            return [
                *["str r7, [sp, #%d]" % (32 + 4 * depth), f"movs r7, #{pick([2, 3, 5])}", f"{first}:", *body],  # noqa: UP031
                *["subs r7, #1", f"bne {first}", f"ldr r7, [sp, #{32 + 4 * depth}]"],
            ]
        if kind == "skip":
            return [f"b{pick(list(OPPOSITE))} {first}", *pick([[], self.body(depth + 1)]), f"{first}:"]
        if kind == "cbz":
            return ["and r0, r0, #1", f"{pick(['cbz', 'cbnz'])} r0, {first}", "nop", *self.it_block(), f"{first}:"]
        if kind == "table":
            table = ["3:", f".byte ({first} - 3b) / 2, ({second} - 3b) / 2"]
            return [f"and r12, {a}, #1", "tbb [pc, r12]", *table, f"{first}:", *self.it_block(), f"{second}:"]
        if kind == "call" and self.callees:
            callee = pick(self.callees)
            pointer = [f"movw r12, #:lower16:{callee}", f"movt r12, #:upper16:{callee}"]
            return pick([[f"bl {callee}"], [*pointer, "blx r12"], self.it_block(["nop{c}", f"bl{{c}} {callee}"])])
        if kind == "page":  # Unicorn cuts a block at a page's end, even inside IT
            gap = 1024 - 2 * self.random.randrange(1, 10)
            return [f"b.w {first}", ".balign 1024", f".space {gap}", f"{first}:", *self.it_block(), *self.it_block()]
        if kind == "masked" and self.interrupts:
            return ["cpsid i", *self.it_block(), *self.indirect_access(), "cpsie i"]
        return [self.single().format(c="") for _ in range(pick([5, 5, 40, 150]))]

    def body(self, depth):
        lines = []
        for _ in range(self.random.randint(2, 14 if depth == 0 else 5)):
            roll = self.random.random()
            if roll < 0.2:
                lines.append(self.single().format(c=""))
            elif roll < 0.4:
                lines += self.it_block()
            elif roll < 0.6:
                lines += self.indirect_access()
            elif roll < 0.7 and self.devices:
                lines += self.device_access()
            elif depth < 2:
                lines += self.control_flow(depth)
        return lines

    def function(self, name, lines):
        pick = self.random.choice
        endings = [["pop {r7, pc}"], ["pop {r7, lr}", "bx lr"], ["pop {r7, lr}", "it eq", "bxeq lr", "mov pc, lr"]]
        endings += [["pop {r7, lr}", f"b.w {callee}"] for callee in self.callees[-1:]]
        self.callees.append(name)
        head = [f".balign {pick([2, 4])}", ".thumb_func", f".global {name}", f"{name}:", "push {r7, lr}", "sub sp, #48"]
        return [*head, *lines, "add sp, #48", *pick(endings)]

    def program(self):
        """The text of `program_<seed>` and its helpers."""
        lines = []
        for index in range(2):
            lines += self.function(f"helper_{self.seed}_{index}", self.body(1))
        start = ["movs r7, #3", f".Lagain{self.seed}:"]
        lines += self.function(
            f"program_{self.seed}", [*start, *self.body(0), "subs r7, #1", f"bne .Lagain{self.seed}"]
        )
        return "\n".join(lines) + "\n"
