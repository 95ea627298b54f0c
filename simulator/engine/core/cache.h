/* Tag stores. A set is a ring by age. So that a large set costs no more than a small one, a table
 * hints at each line's way; the set is searched only while a line that has lost its hint could still be in it. */
#pragma once
#include "core.h"

enum { HINTS = 1 << 14 };
static const word NO_LINE = ~(word)0;

static inline __attribute__((always_inline)) bool cache_lookup(Cache *cache, word address, bool fill)
{
    Way *lines = cache->lines;
    word line = address >> cache->line_bits;
    uint16_t *hint = &cache->hints[line % HINTS];
    uint32_t set = cache->sets > 1 ? line % cache->sets : 0, way = *hint;
    word hinted = lines[way].line;
    bool hit = hinted == line;
    if (!hit && (cache->scans_due || cache->sets > 1 || cache->random))
        for (uint32_t i = set * cache->ways; !hit && i < (set + 1) * cache->ways; i++)
            hit = lines[way = i].line == line;
    if (!hit && !fill)
        return false;

    if (cache->random) {
        if (!hit) {
            *cache->seed = *cache->seed * 1664525 + 1013904223; /* from Numerical Recipes; use the high bits */
            lines[way = set * cache->ways + (*cache->seed >> 16) % cache->ways].line = line;
        }
        *hint = way;
        return hit;
    }
    uint32_t newest = cache->newest[set], oldest = lines[newest].newer;
    if (!hit) {
        lines[way = oldest].line = line;
        cache->scans_due -= cache->scans_due > 0;
    } else if (way != newest && way != oldest) { /* the oldest becomes the newest by turning the ring */
        lines[lines[way].newer].older = lines[way].older;
        lines[lines[way].older].newer = lines[way].newer;
        lines[way].newer = oldest;
        lines[way].older = newest;
        lines[oldest].older = lines[newest].newer = way;
    }
    if (hinted != line && (hinted - line) % HINTS == 0)
        cache->scans_due = cache->ways;
    cache->newest[set] = *hint = way;
    return hit;
}
