/* Least-recently-used tag stores. A set is a ring by age and lines are hashed, so 64 ways cost no more than two. */
#include "core.h"

enum { NONE = 0 }; /* ways are numbered from 1 */
static const word EMPTY = ~(word)0;

bool cache_create(Cache *cache, uint32_t sets, uint32_t ways, uint32_t line_bytes)
{
    *cache = (Cache){.sets = sets, .ways = ways, .line_bits = __builtin_ctz(line_bytes), .bucket_mask = 1023};
    while (cache->bucket_mask < 4 * sets * ways)
        cache->bucket_mask = 2 * cache->bucket_mask + 1;
    cache->size = (sets * ways + 1) * sizeof(Way) + (sets + cache->bucket_mask + 1) * sizeof(uint32_t);
    if (!(cache->lines = calloc(2, cache->size)))
        return PyErr_NoMemory();
    cache->newest = (uint32_t *)(cache->lines + sets * ways + 1);
    cache->buckets = cache->newest + sets;
    cache_empty(cache);
    return true;
}

void cache_empty(Cache *cache)
{
    memset(cache->buckets, 0, (cache->bucket_mask + 1) * sizeof *cache->buckets);
    for (uint32_t set = 0, ways = cache->ways; set < cache->sets; set++) {
        uint32_t first = cache->newest[set] = 1 + set * ways;
        for (uint32_t way = 0; way < ways; way++)
            cache->lines[first + way] = (Way){EMPTY, first + (way + ways - 1) % ways, first + (way + 1) % ways, NONE};
    }
}

void cache_copy(Cache *cache, bool save)
{
    char *live = (char *)cache->lines;
    if (live)
        memcpy(save ? live + cache->size : live, save ? live : live + cache->size, cache->size);
}

bool cache_lookup(Cache *cache, word address, bool fill)
{
    Way *lines = cache->lines;
    word line = address >> cache->line_bits;
    uint32_t *bucket = &cache->buckets[line & cache->bucket_mask], way = *bucket;
    while (way != NONE && lines[way].line != line)
        way = lines[way].same_bucket;
    if (way == NONE && !fill)
        return false;

    uint32_t *newest = &cache->newest[cache->sets > 1 ? line % cache->sets : 0], oldest = lines[*newest].newer;
    if (way == NONE) {
        if (lines[oldest].line != EMPTY) {
            uint32_t *link = &cache->buckets[lines[oldest].line & cache->bucket_mask];
            while (*link != oldest)
                link = &lines[*link].same_bucket;
            *link = lines[oldest].same_bucket;
        }
        lines[oldest].line = line;
        lines[oldest].same_bucket = *bucket;
        *newest = *bucket = oldest;
        return false;
    }
    if (way != *newest && way != oldest) { /* the oldest becomes the newest by turning the ring */
        lines[lines[way].newer].older = lines[way].older;
        lines[lines[way].older].newer = lines[way].newer;
        lines[way].newer = oldest;
        lines[way].older = *newest;
        lines[oldest].older = lines[*newest].newer = way;
    }
    *newest = way;
    return true;
}
