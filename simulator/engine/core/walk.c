/* The hot path. On entering a block, finish timing the one before, then work out this one's addresses and conditions.
 * A function that fails leaves a Python exception set. */
#include "core.h"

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

static inline bool overlap(word a, word a_size, word b, word b_size)
{
    return b - a < a_size || a - b < b_size;
}

/* False if a guard fails: then the slots are not to be trusted and the block must not run as planned. */
bool run_ops(Core *core, Block *block, uint32_t first)
{
    word *slots = block->slots;
    for (const Op *op = block->ops + first; op->code != OP_END; op++) {
        word a = slots[op->a], b = slots[op->b], *out = &slots[op->out];
        switch (op->code) {
        case OP_REGISTER: core->uc_read(core->uc, op->size, out); continue;
        case OP_CLEAR: *out = 0; continue;
        case OP_SELECT: *out = slots[op->size] ? a : b; continue;
        case OP_CLZ: *out = a ? __builtin_clz(a) : 32; continue;
        case OP_ADD: *out = a + b; continue;
        case OP_SUB: *out = a - b; continue;
        case OP_MUL: *out = a * b; continue;
        case OP_AND: *out = a & b; continue;
        case OP_OR: *out = a | b; continue;
        case OP_XOR: *out = a ^ b; continue;
        case OP_SHL: *out = b < 32 ? a << b : 0; continue;
        case OP_SHR: *out = b < 32 ? a >> b : 0; continue;
        case OP_SAR: *out = (int32_t)a >> (b < 32 ? b : 31); continue;
        case OP_EQ: *out = a == b; continue;
        case OP_LTU: *out = a < b; continue;
        case OP_LOAD: {
            const Region *region = region_at(core, a += b);
            if (!region->readable || region != region_at(core, a + op->size - 1))
                break;
            const uint8_t *p = region->host + (a - region->start);
            *out = op->size == 1 ? p[0] : op->size == 2 ? (word)(p[0] | p[1] << 8)
                                                        : p[0] | p[1] << 8 | p[2] << 16 | (word)p[3] << 24;
            continue;
        }
        case OP_APART:
            if (overlap(a, op->size, b, op->other_size))
                break;
            continue;
        case OP_PLAIN:
            if (!region_at(core, a)->plain)
                break;
            continue;
        }
        core->failed_op = op - block->ops;
        return false;
    }
    return true;
}

bool open_block(Core *core, Node *root)
{
    if (!run_ops(core, root->block, 0))
        return false;
    core->block = root->block;
    core->next_probe = root->block->probes;
    core->pending = root;
    return true;
}

inline bool commit(Core *core, const Effect *effect)
{
    if (effect->flow != FLOW_NONE) {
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

inline word answer(Core *core, int kind, const Question *question)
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
    for (; answers && root->parent; root = root->parent) {
        PyObject *value = PyLong_FromUnsignedLong(root->answer);
        if (!value || PyList_Append(answers, value) < 0)
            Py_CLEAR(answers);
        Py_XDECREF(value);
    }
    long leaf = answers ? call_back(core, "learn", "nnN", root - core->nodes, tip - core->nodes, answers) : -1;
    return leaf < 0 ? NULL : &core->nodes[leaf];
}

/* Time one stretch of the open block. */
inline bool advance(Core *core)
{
    Node *node = core->pending;
    while (node->kind != LEAF) {
        if (node->kind == UNKNOWN) {
            node = learn(core, node);
        } else {
            word given = answer(core, node->kind, &node->question);
            if (core->failed)
                return false;
            Node *next = node->children[given != node->answers[0]];
            node = next && (given == node->answers[0] || given == node->answers[1]) ? next : child(core, node, given);
        }
        if (!node)
            return false;
    }
    node->count++;
    core->last_leaf = node;
    core->pending = node->ends_block ? NULL : node->next;
    return commit(core, &node->effect);
}

inline bool close_block(Core *core, word next_address)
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
    if (__builtin_expect(!core->memoising || core->block_open || core->failed, false)) {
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
    if (__builtin_expect(!root || root->block->size != size || root->block->flags & BLOCK_STALE, false)) {
        Py_ssize_t leaf = core->last_leaf == &core->origin ? 0 : core->last_leaf - core->nodes;
        long linked = call_back(core, "link", "nII", leaf, (word)address, size);
        if (linked <= 0)
            return stop(core, STOP_AT_BLOCK);
        root = core->last_leaf->next = &core->nodes[linked];
    }
    Block *block = root->block;
    if (core->code_written && code_changed(core, block))
        return stop(core, STOP_CODE_CHANGED);
    if (block->flags & core->stop_flags || core->now >= core->poll || core->now + block->worst_cycles >= core->deadline)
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
            run_ops(core, core->block, core->next_probe->first_op);
}
