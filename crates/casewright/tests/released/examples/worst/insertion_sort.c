#include <stddef.h>

void insertion_sort(int *items, size_t count)
{
    for (size_t sorted = 1; sorted < count; sorted++) {
        int item = items[sorted];
        size_t place = sorted;
        while (place > 0 && items[place - 1] > item) {
            items[place] = items[place - 1];
            place--;
        }
        items[place] = item;
    }
}
