#include "cache.h"

bool cache_create(Cache *cache, uint32_t sets, uint32_t ways, uint32_t line_bytes, bool random)
{
    if (sets * ways > UINT16_MAX)
        return PyErr_Format(PyExc_ValueError, "a cache has at most %d lines", UINT16_MAX);
    *cache = (Cache){.sets = sets, .ways = ways, .line_bits = __builtin_ctz(line_bytes), .random = random};
    cache->size = sets * ways * sizeof(Way) + sizeof(uint32_t) + sets * sizeof(uint16_t);
    if (!(cache->lines = calloc(1, 2 * cache->size + HINTS * sizeof(uint16_t))))
        return PyErr_NoMemory();
    cache->seed = (uint32_t *)(cache->lines + sets * ways);
    cache->newest = (uint16_t *)(cache->seed + 1);
    cache->hints = (uint16_t *)((char *)cache->lines + 2 * cache->size);
    cache_empty(cache);
    return true;
}

void cache_empty(Cache *cache)
{
    *cache->seed = 0;
    for (uint32_t set = 0, ways = cache->ways; set < cache->sets; set++) {
        uint32_t first = cache->newest[set] = set * ways;
        for (uint32_t way = 0; way < ways; way++)
            cache->lines[first + way] = (Way){NO_LINE, first + (way + ways - 1) % ways, first + (way + 1) % ways};
    }
}

void cache_copy(Cache *cache, bool save)
{
    char *live = (char *)cache->lines;
    if (live)
        memcpy(save ? live + cache->size : live, save ? live : live + cache->size, cache->size);
    if (!save)
        cache->scans_due = cache->ways;
}
