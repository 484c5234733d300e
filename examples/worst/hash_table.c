/* Counts distinct keys in an open-addressing table with linear probing. */
#include <stddef.h>
#include <stdint.h>

enum { SLOTS = 128 };

static size_t home_slot(uint32_t key)
{
    key = (key ^ key >> 15) * 2654435761u;
    return key >> 25;
}

size_t count_distinct(const uint32_t *keys, size_t count)
{
    uint32_t slots[SLOTS];
    unsigned char is_used[SLOTS] = {0};
    size_t distinct = 0;
    for (size_t i = 0; i < count && distinct < SLOTS; i++) {
        size_t slot = home_slot(keys[i]);
        while (is_used[slot] && slots[slot] != keys[i])
            slot = (slot + 1) % SLOTS;
        distinct += !is_used[slot];
        is_used[slot] = 1;
        slots[slot] = keys[i];
    }
    return distinct;
}
