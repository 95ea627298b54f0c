/* A growing hash table with open addressing. Values are never 0. */
#include "core.h"

static struct Entry *find(const Map *map, uint64_t key)
{
    size_t i = key * 0x9E3779B97F4A7C15u >> 40;
    while (map->entries[i & map->mask].value && map->entries[i & map->mask].key != key)
        i++;
    return &map->entries[i & map->mask];
}

uint64_t map_get(const Map *map, uint64_t key)
{
    return map->count ? find(map, key)->value : 0;
}

bool map_put(Map *map, uint64_t key, uint64_t value)
{
    if (2 * map->count >= map->mask) {
        Map larger = {.mask = 2 * map->mask + 1 + (map->mask ? 0 : 254), .count = map->count};
        if (!(larger.entries = calloc(larger.mask + 1, sizeof *larger.entries)))
            return PyErr_NoMemory();
        for (size_t i = 0; map->count && i <= map->mask; i++)
            if (map->entries[i].value)
                *find(&larger, map->entries[i].key) = map->entries[i];
        free(map->entries);
        *map = larger;
    }
    *find(map, key) = (struct Entry){key, value};
    map->count++;
    return true;
}

void map_clear(Map *map)
{
    free(map->entries);
    *map = (Map){0};
}
