/* Works out a block's addresses, conditions and operands, as plan.py has planned. */
#include "core.h"

/* False if a guard fails: then the slots are not to be trusted and the block must not run as planned. */
bool compute(Core *core, Block *block, const Op *op)
{
    /* Each operation jumps to the next by itself, which the host predicts far better than one shared switch. */
    static const void *const code[] = {&&end, &&direct, &&read, &&load, &&apart, &&plain, &&select, &&clz, &&add, &&sub,
                                       &&mul, &&and, &&or, &&xor, &&shl, &&shr, &&sar, &&eq, &&ltu, &&clear};
    word *slots = block->slots;
#define A slots[op->a]
#define B slots[op->b]
#define NEXT goto *code[(++op)->code]
#define GIVE(value) slots[op->out] = (value); NEXT
    goto *code[op->code];
end:    return true;
direct: GIVE(core->registers[op->size]);
read:   core->uc_read(core->uc, op->size, &slots[op->out]); NEXT;
clear:  GIVE(0);
select: GIVE(slots[op->size] ? A : B);
clz:    GIVE(A ? __builtin_clz(A) : 32);
add:    GIVE(A + B);
sub:    GIVE(A - B);
mul:    GIVE(A * B);
and:    GIVE(A & B);
or:     GIVE(A | B);
xor:    GIVE(A ^ B);
shl:    GIVE(B < 32 ? A << B : 0);
shr:    GIVE(B < 32 ? A >> B : 0);
sar:    GIVE((int32_t)A >> (B < 32 ? B : 31));
eq:     GIVE(A == B);
ltu:    GIVE(A < B);
apart:  if (B - A < op->size || A - B < op->other_size) goto refuse;
        NEXT;
plain:  if (!region_at(core, A)->plain) goto refuse;
        NEXT;
load: {
        const Region *region = region_at(core, A + B);
        if (!region->readable || region != region_at(core, A + B + op->size - 1)) goto refuse;
        const uint8_t *p = region->host + (A + B - region->start);
        word half = op->size > 1 ? p[0] | p[1] << 8 : p[0];
        GIVE(op->size > 2 ? half | (word)(p[2] | p[3] << 8) << 16 : half);
    }
refuse:
    core->failed_op = op - block->ops;
    return false;
}
