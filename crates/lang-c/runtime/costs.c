/* What the measured call of a test costs. The first sites are the costs, and the others count visits to places. */

enum { SITE_STEPS, SITE_HEAP, SITE_STACK, SITE_INSTRUCTIONS, SITE_STREAKS };

static struct {
    u32 serial; /* That of the test, while its measured call runs. */
    long fuel, heap;
    char *top, *lowest;
    double streaks;
    u64 instructions;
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

/* The words of a place's routes, as instructions/mod.rs writes them. Pairs of a next place and a price follow. */
enum { ROUTE_PLACE, ROUTE_IS_SITE, ROUTE_FALLBACK, ROUTE_COUNT, ROUTE_PAIRS };
enum { PLACE_OF_RETURN = 0 };

/* Adds the instructions on the way from one place of a function to the next. */
static void charge_route(const unsigned *from, unsigned to)
{
    if (!test.running || measure.serial != test.serial)
        return;
    unsigned price = from[ROUTE_FALLBACK];
    for (unsigned i = 0; i < from[ROUTE_COUNT]; i++)
        if (from[ROUTE_PAIRS + 2 * i] == to)
            price = from[ROUTE_PAIRS + 2 * i + 1];
    measure.instructions += price;
    if (from[ROUTE_IS_SITE])
        counter(from[ROUTE_PLACE])->operands[1] += price;
}

/* `at` is a local of the running function, which holds the routes of its last place. */
void cw_travel(const unsigned **at, const unsigned *next)
{
    charge_route(*at, next[ROUTE_PLACE]);
    *at = next;
}

void cw_return(const unsigned **at) { charge_route(*at, PLACE_OF_RETURN); }

/* A string function is taken to spend one instruction on each byte that it touches. */
static inline void charge_bytes(size_t size) { measure.instructions += size; }

/* Keeps the size of a request that ends the test because the arena cannot serve it. */
static void note_refused_block(size_t size)
{
    if (measure.serial == test.serial)
        counter(SITE_HEAP)->distance = (size < LONG_MAX / 2 ? size : LONG_MAX / 2) + (u64)(test.heap_bytes - measure.heap);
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
        hit->distance = hit->operands[1] = 0;
    test.heap_peak = test.heap_bytes;
    measure = (__typeof__(measure)){test.serial, test.fuel, test.heap_bytes, (char *)FRAME, (char *)FRAME, 0, 0};
}

void cw_end(void)
{
    counter(SITE_STEPS)->distance = (u64)(measure.fuel - test.fuel);
    counter(SITE_HEAP)->distance = (u64)(test.heap_peak - measure.heap);
    counter(SITE_STACK)->distance = (u64)(measure.top - measure.lowest);
    counter(SITE_INSTRUCTIONS)->distance = measure.instructions;
    counter(SITE_STREAKS)->distance = bits_of(measure.streaks);
    measure.serial = 0;
}
