/* Quicksort with the median of three as its pivot. Sorted, reversed and equal items all split evenly. */
#include <stddef.h>

static int median(int a, int b, int c)
{
    if (a < b)
        return b < c ? b : a < c ? c : a;
    return a < c ? a : b < c ? c : b;
}

void quicksort(int *items, size_t count)
{
    if (count < 2)
        return;
    int pivot = median(items[0], items[count / 2], items[count - 1]);
    size_t low = 0, high = count - 1;
    for (;;) {
        while (items[low] < pivot)
            low++;
        while (pivot < items[high])
            high--;
        if (low >= high)
            break;
        int item = items[low];
        items[low++] = items[high];
        items[high--] = item;
    }
    quicksort(items, low);
    quicksort(items + high + 1, count - high - 1);
}
