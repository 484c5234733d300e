/* Branchy control code: advice to an aircraft that another comes too near. Heights are in feet. */

enum advice { NONE, CLIMB, DESCEND, LEVEL_OFF };
enum intent { UNKNOWN, WILL_CLIMB, WILL_DESCEND };

struct encounter {
    short own_height, other_height;
    short own_rate, other_rate; /* feet a minute */
    unsigned char seconds_left;
    unsigned char layer;
    enum intent other_intent;
    _Bool is_tracked, climb_inhibited;
};

static int needed_separation(unsigned char layer)
{
    if (layer == 0)
        return 300;
    if (layer == 1)
        return 400;
    return layer == 2 ? 600 : 700;
}

enum advice advise(struct encounter e)
{
    if (!e.is_tracked || e.seconds_left > 35 || e.own_height < 1000)
        return NONE;
    int own = e.own_height + e.own_rate * e.seconds_left / 60;
    int other = e.other_height + e.other_rate * e.seconds_left / 60;
    int gap = own - other, needed = needed_separation(e.layer);
    if (gap >= needed || gap <= -needed)
        return NONE;
    if (e.other_intent == WILL_CLIMB)
        return e.own_height > 1450 ? DESCEND : LEVEL_OFF;
    if (e.other_intent == WILL_DESCEND)
        return e.climb_inhibited ? LEVEL_OFF : CLIMB;
    int prefers_up = e.climb_inhibited ? gap > 100 : gap > 0;
    if (prefers_up && e.own_rate < -1500 && e.seconds_left < 15)
        return LEVEL_OFF;
    if (!prefers_up && e.own_rate > 1500 && e.seconds_left < 15)
        return LEVEL_OFF;
    return prefers_up ? CLIMB : DESCEND;
}
