/* The switch that mutants stand behind. While none is on, each notes whether it would have changed the state. */

/* Whether a mutant is still of interest, which it is until casewright retires it. */
static inline int is_sensed(u32 mutant) { return !(shared[RETIRED_START + mutant / 32] >> mutant % 32 & 1); }

/* Notes a mutant that is taken to infect the state wherever it is reached. */
int cw_reach(unsigned mutant)
{
    if (is_sensed(mutant) && !hit_of_site[mutant])
        record(mutant, 1, 1, 0, 0, 0);
    return 0;
}

/* Notes how near a comparison came to infecting the state in each of its mutants.
 * Each window is a mutant and the least and greatest difference of the operands at which it infects.
 * LONG_MIN and LONG_MAX leave that side open, and a negative mutant ends the list. */
static inline void sense(const long *window, __int128 difference, u64 left, u64 right, u8 is_float)
{
    for (; window[0] >= 0; window += 3) {
        if (!is_sensed((u32)window[0]))
            continue;
        __int128 below = window[1] == LONG_MIN ? 0 : window[1] - difference;
        __int128 above = window[2] == LONG_MAX ? 0 : difference - window[2];
        __int128 gap = below > above ? below : above;
        record((u32)window[0], gap <= 0, gap <= 0 ? 1 : gap >> 64 ? UINT64_MAX : (u64)gap, left, right, is_float);
    }
}

/* A comparison that has mutants. The bits of `truth` give the result for less, equal, greater and unordered operands. */
#define SENSED_COMPARISON(suffix, type, number, operand, is_float) \
    int cw_sense_##suffix(const long *windows, int truth, type a, type b) \
    { \
        if (!cw_mutant) \
            sense(windows, (__int128)number(a) - number(b), operand(a), operand(b), is_float); \
        return truth >> (a < b ? 0 : a == b ? 1 : a > b ? 2 : 3) & 1; \
    }
SENSED_COMPARISON(s, long, , (u64), 0)
SENSED_COMPARISON(u, unsigned long, , (u64), 0)
SENSED_COMPARISON(f, double, rank_of, bits_of, 1)
