/* Quicksort with the median of three as its pivot. Sorted and equal items both split evenly. */
#include <stddef.h>

static void swap(int *a, int *b)
{
    int item = *a;
    *a = *b;
    *b = item;
}

static int is_less(int a, int b) { return a < b; }

void quicksort(int *items, size_t count)
{
    if (count < 2)
        return;
    size_t middle = (count - 1) / 2, last = count - 1;
    if (is_less(items[middle], items[0]))
        swap(&items[0], &items[middle]);
    if (is_less(items[last], items[0]))
        swap(&items[0], &items[last]);
    if (is_less(items[last], items[middle]))
        swap(&items[middle], &items[last]);
    if (count <= 3)
        return;

    /* The outer two of the three stop both scans. */
    swap(&items[middle], &items[last - 1]);
    int pivot = items[last - 1];
    size_t low = 0, high = last - 1;
    for (;;) {
        do
            low++;
        while (is_less(items[low], pivot));
        do
            high--;
        while (is_less(pivot, items[high]));
        if (low >= high)
            break;
        swap(&items[low], &items[high]);
    }
    swap(&items[low], &items[last - 1]);
    quicksort(items, low);
    quicksort(items + low + 1, last - low);
}
