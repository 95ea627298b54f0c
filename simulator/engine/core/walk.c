/* The hot path. On entering a block, finish timing the one before, then work out this one's addresses and conditions.
 * A function that fails leaves a Python exception set. */
#include "cache.h"

#define HOT inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

long call_back(Core *core, const char *name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *result = arguments ? PyObject_CallObject(PyDict_GetItemString(core->callbacks, name), arguments) : NULL;
    long value = !result ? -1 : result == Py_None ? 0 : PyLong_AsLong(result);
    Py_XDECREF(arguments);
    Py_XDECREF(result);
    core->failed |= value < 0;
    return value;
}

/* False if a guard fails: then the slots are not to be trusted and the block must not run as planned. */
static bool compute(Core *core, Block *block, const Op *op)
{
    /* Each operation jumps to the next by itself, which the host predicts far better than one shared switch. */
    static const void *const code[] = {&&end, &&read, &&load, &&apart, &&plain, &&select, &&clz, &&add, &&sub, &&mul,
                                       &&and, &&or, &&xor, &&shl, &&shr, &&sar, &&eq, &&ltu, &&clear};
    word *slots = block->slots;
#define A slots[op->a]
#define B slots[op->b]
#define NEXT goto *code[(++op)->code]
#define GIVE(value) slots[op->out] = (value); NEXT
    goto *code[op->code];
end:    return true;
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

HOT bool open_block(Core *core, Node *root)
{
    Block *block = root->block;
    const Op *op = block->ops;
    for (; op->code == OP_REGISTER; op++) /* most blocks need nothing else */
        core->uc_read(core->uc, op->size, &block->slots[op->out]);
    if (op->code != OP_END && !compute(core, block, op))
        return false;
    core->block = block;
    core->next_probe = block->probes;
    core->pending = root;
    return true;
}

HOT bool commit(Core *core, const Effect *effect)
{
    if (!RARELY(effect->flow == FLOW_NONE)) {
        if ((core->flow >= FLOW_INDIRECT || effect->function != core->function) && !change_function(core, effect))
            return false;
        core->flow = effect->flow;
        core->return_address = effect->return_address;
    }
    core->now += effect->cycles;
    core->events = (core->events + effect->events) & 0x00FF00FF00FF00FF;
    core->contexts[core->context].cycles += effect->cycles - effect->inherited;
    if (effect->inherited)
        core->contexts[core->previous_context].cycles += effect->inherited;
    return true;
}

HOT word answer(Core *core, int kind, const Question *question)
{
    if (kind == ASK_NEXT)
        return core->next_address;
    word value = core->block->slots[question->slot];
    if (kind == ASK_PLACE) {
        uint8_t region = core->region_of_page[(word)(value + question->low) >> PAGE_BITS];
        uint8_t last = core->region_of_page[(word)(value + question->high) >> PAGE_BITS];
        return (region == last ? region : MIXED) | (value & question->cache) << 8;
    }
    if (kind == ASK_VALUE)
        return value;
    value += question->low;
    if (kind == ASK_CACHE)
        return cache_lookup(&core->caches[question->cache], value, question->high);
    if (value < core->stack_low || (question->cache && value > core->stack_top))
        call_back(core, "stack", "IIi", question->high, value, question->cache);
    return 0;
}

Node *new_node(Core *core)
{
    if (core->node_count == MAX_NODES)
        return (Node *)PyErr_NoMemory();
    return memset(&core->nodes[core->node_count++], 0, sizeof(Node));
}

Node *child(Core *core, Node *node, word answer)
{
    uint64_t key = (uint64_t)(node - core->nodes) << 32 | answer;
    uint64_t known = node->children[1] ? map_get(&core->children, key) : 0;
    if (known)
        return &core->nodes[known - 1];
    Node *fresh = new_node(core);
    if (!fresh)
        return NULL;
    fresh->parent = node;
    fresh->answer = answer;
    if (node->children[1])
        return map_put(&core->children, key, core->node_count) ? fresh : NULL;
    int free = node->children[0] != NULL;
    node->children[free] = fresh;
    node->answers[1] = node->answers[free] = answer;
    return fresh;
}

/* Have the model time the stretch again, given the answers that led here. It returns the new leaf. */
static Node *learn(Core *core, Node *tip)
{
    PyObject *answers = PyList_New(0);
    Node *root = tip;
    for (; answers && !root->is_root; root = root->parent) {
        PyObject *value = PyLong_FromUnsignedLong(root->answer);
        if (!value || PyList_Append(answers, value) < 0)
            Py_CLEAR(answers);
        Py_XDECREF(value);
    }
    long leaf = answers ? call_back(core, "learn", "nnN", root - core->nodes, tip - core->nodes, answers) : -1;
    return leaf < 0 ? NULL : &core->nodes[leaf];
}

/* Straight code looks up line after line, mostly with one outcome. Such nodes are passed without reading them. */
void extend_run(Core *core, Node *node)
{
    const Question *question = &node->question;
    word address = question->low;
    for (Node *last = node, *before; !last->is_root && (before = last->parent) == last - 1; last = before) {
        address -= 1 << core->caches[question->cache].line_bits;
        Question expected = {0, address, question->high, question->cache};
        if (question->slot || before->kind != ASK_CACHE || memcmp(&before->question, &expected, sizeof expected)
            || before->children[0] != last || last->answer != node->answer)
            return;
        before->run = node - before;
    }
}

static Node *follow_run(Core *core, Node *node, word *given)
{
    Cache *shared = &core->caches[node->question.cache], cache = *shared; /* a copy stays in registers */
    word address = node->question.low, expected = node->answers[0], hit;
    bool fill = node->question.high;
    for (Node *last = node + node->run; (hit = cache_lookup(&cache, address, fill)) == expected && node < last; node++)
        address += 1 << cache.line_bits;
    shared->scans_due = cache.scans_due;
    *given = hit;
    return node;
}

/* Answer the questions of the open block's next stretch. */
HOT Node *find_leaf(Core *core)
{
    Node *node = core->pending;
    while (node->kind != LEAF) {
        if (RARELY(node->kind == UNKNOWN))
            return learn(core, node);
        word given;
        if (node->kind == ASK_CACHE && node->run)
            node = follow_run(core, node, &given);
        else
            given = answer(core, node->kind, &node->question);
        if (RARELY(node->kind == ASK_STACK && core->failed))
            return NULL;
        if (given == node->answers[0])
            node = node->children[0];
        else if (given == node->answers[1])
            node = node->children[1];
        else if (!(node = child(core, node, given)))
            return NULL;
    }
    return node;
}

HOT bool reach(Core *core, Node *leaf)
{
    leaf->count++;
    core->last_leaf = leaf;
    core->pending = leaf->ends_block ? NULL : leaf->next;
    return commit(core, &leaf->effect);
}

HOT bool advance(Core *core)
{
    Node *leaf = find_leaf(core);
    return leaf && reach(core, leaf);
}

HOT bool close_block(Core *core, word next_address)
{
    core->next_address = next_address;
    while (core->pending)
        if (!advance(core))
            return false;
    return true;
}

static void stop(Core *core, int reason)
{
    core->stop_reason = reason;
    core->uc_stop(core->uc);
}

static bool code_changed(const Core *core, const Block *block)
{
    const Region *region = region_at(core, block->address);
    return region->writable && memcmp(block->code, region->host + (block->address - region->start), block->size);
}

void on_block(void *uc, uint64_t address, uint32_t size, void *data)
{
    Core *core = data;
    (void)uc;
    if (RARELY(!core->memoising | core->block_open | core->failed)) {
        if (core->failed || (!core->block_open && core->blocks_allowed-- <= 0))
            stop(core, STOP_AT_BLOCK);
        core->block_open = false;
        return;
    }
    if (!close_block(core, address)) {
        core->failed = true;
        return stop(core, STOP_AT_BLOCK);
    }
    Node *root = core->last_leaf->next;
    if (RARELY(!root || root->block->size != size || root->block->flags & BLOCK_STALE)) {
        Py_ssize_t leaf = core->last_leaf == &core->origin ? 0 : core->last_leaf - core->nodes;
        long linked = call_back(core, "link", "nII", leaf, (word)address, size);
        if (linked <= 0)
            return stop(core, STOP_AT_BLOCK);
        root = core->last_leaf->next = &core->nodes[linked];
    }
    Block *block = root->block;
    if (core->code_written && code_changed(core, block))
        return stop(core, STOP_CODE_CHANGED);
    bool is_late = core->now >= core->poll || core->now + root->worst_cycles >= core->deadline;
    if (RARELY(block->flags & core->stop_flags || is_late))
        return stop(core, STOP_AT_BLOCK);
    if (!open_block(core, root))
        stop(core, STOP_GUARD);
}

/* Instructions that IT skips have no hook, so their probes are passed over. */
void on_probe(void *uc, uint64_t address, uint32_t size, void *data)
{
    Core *core = data;
    (void)uc, (void)size;
    if (!core->pending)
        return;
    const Probe *end = core->block->probes + core->block->probe_count;
    for (; core->next_probe < end && core->next_probe->address <= address; core->next_probe++)
        if (core->next_probe->address == address)
            compute(core, core->block, core->block->ops + core->next_probe->first_op);
}
