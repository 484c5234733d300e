/* Probes that refine the one that has just run, and give its result back. They are C89, because they also go into
 * a project's own build. The file that includes them defines CW_LINKAGE, CW_RECORD and cw_last. */

/* The same condition, as the site of the way by which it was reached. */
CW_LINKAGE int cw_echo(unsigned site, int holds)
{
    CW_RECORD(site, holds, cw_last.distance);
    return holds;
}

/* Numbers the operands of one kind in order: 's'igned, 'u'nsigned, 'f'loat or 'd'ouble. */
static unsigned long cw_rank(int kind, unsigned long bits)
{
    union { unsigned long bits; double value; } wide;
    union { unsigned bits; float value; } narrow;
    unsigned long sign = 1ul << 63, magnitude = bits & ~sign;
    if (kind == 's' || kind == 'u')
        return kind == 's' ? bits ^ sign : bits;
    wide.bits = magnitude;
    narrow.value = (float)wide.value;
    magnitude = kind == 'f' ? narrow.bits : magnitude;
    return bits & sign ? sign - magnitude : sign + magnitude;
}

/* Three sites: the left operand is just below the right one, equal to it, and just above it. */
CW_LINKAGE int cw_edges(unsigned first_site, int kind, int holds)
{
    unsigned long left = cw_rank(kind, cw_last.left), right = cw_rank(kind, cw_last.right), gap;
    unsigned edge;
    for (edge = 0; edge < 3; edge++) {
        unsigned long wanted = right + edge - 1;
        gap = left < wanted ? wanted - left : left - wanted;
        if (edge == 1 || right != (edge == 0 ? 0 : ~0ul))
            CW_RECORD(first_site + edge, gap == 0, gap ? gap : 1);
    }
    return holds;
}

/* Steps through a function's tree of paths. A place in it lists the outcomes that lead on: each with a site,
 * or zero if no path goes that way, and the distance to the next place. Any other outcome is passed over. */
CW_LINKAGE int cw_follow(const int **place, unsigned site, int holds)
{
    const int *way;
    for (way = *place; way[0] >= 0; way += 3) {
        int is_taken = way[0] % 2 == holds;
        if ((unsigned)way[0] / 2 != site)
            continue;
        if (way[1])
            CW_RECORD((unsigned)way[1], is_taken, is_taken ? 1 : cw_last.distance);
        if (is_taken)
            *place = way + way[2];
    }
    return holds;
}

/* A switch is followed as a chain of its cases. */
CW_LINKAGE long cw_follow_cases(const int **place, unsigned first_site, unsigned cases, const long *ranges, long value)
{
    unsigned at;
    for (at = 0; at < cases; at++) {
        unsigned long low = (unsigned long)ranges[2 * at], above = (unsigned long)value - low;
        cw_last.distance = above < -above ? above : -above;
        cw_last.right = low;
        if (cw_follow(place, first_site + at, above <= (unsigned long)ranges[2 * at + 1] - low))
            break;
    }
    return value;
}
