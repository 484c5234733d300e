/* What the measured call of a test costs. The first sites are the costs, and the others count visits to places. */

enum { SITE_STEPS, SITE_HEAP, SITE_STACK, SITE_STREAKS };

static struct {
    u32 serial; /* That of the test, while its measured call runs. */
    long fuel, heap;
    char *top, *lowest;
    double streaks;
} measure;

static inline struct hit *counter(u32 site)
{
    if (!hit_of_site[site])
        *(hit_of_site[site] = test.next_hit++) = (struct hit){.site = site};
    return hit_of_site[site];
}

void cw_count(unsigned site)
{
    if (!test.running)
        return;
    SPEND(1);
    struct hit *hit = counter(site);
    hit->operands[0]++;
    hit->distance += measure.serial == test.serial;
}

/* Adds what the fourth power of a loop's turns gains by this one. */
void cw_turn(unsigned turns) { measure.streaks += ((4.0 * turns - 6) * turns + 4) * turns - 1; }

/* At the start of each function. */
void cw_descend(void)
{
    CHECK_DEPTH();
    if ((char *)FRAME < measure.lowest)
        measure.lowest = (char *)FRAME;
}

void cw_begin(void)
{
    for (struct hit *hit = (struct hit *)(test.result + RESULT_WORDS); hit < test.next_hit; hit++)
        hit->distance = 0;
    test.heap_peak = test.heap_bytes;
    measure = (__typeof__(measure)){test.serial, test.fuel, test.heap_bytes, (char *)FRAME, (char *)FRAME, 0};
}

void cw_end(void)
{
    counter(SITE_STEPS)->distance = (u64)(measure.fuel - test.fuel);
    counter(SITE_HEAP)->distance = (u64)(test.heap_peak - measure.heap);
    counter(SITE_STACK)->distance = (u64)(measure.top - measure.lowest);
    counter(SITE_STREAKS)->distance = bits_of(measure.streaks);
    measure.serial = 0;
}
