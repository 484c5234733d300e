/* Keeps the water in a steam boiler between two marks, once a second. -DMENDED takes out its planted fault. */
#include "boiler.h"

enum { PUMP_ON_BELOW = 400, PUMP_OFF_ABOVE = 600, FULL_LOAD = 90, IDLE_LOAD = 10, SURGE_SECONDS = 60, REST_SECONDS = 40 };

static int pump_runs, seconds_at_full_load, seconds_to_rest;

void boiler_init(void)
{
    pump_runs = seconds_at_full_load = seconds_to_rest = 0;
}

/* `load` is the steam that is drawn, in percent. */
void boiler_step(int load)
{
    double litres = read_level();
    if (litres < PUMP_ON_BELOW)
        pump_runs = 1;
    else if (litres > PUMP_OFF_ABOVE)
        pump_runs = 0;

    /* After a long surge the water is full of bubbles. If the load then drops at once, the pump waits for them. */
    if (seconds_at_full_load >= SURGE_SECONDS && load < IDLE_LOAD)
        seconds_to_rest = REST_SECONDS;
    seconds_at_full_load = load > FULL_LOAD ? seconds_at_full_load + 1 : 0;
#ifdef MENDED
    if (litres < PUMP_ON_BELOW)
        seconds_to_rest = 0;
#endif
    if (seconds_to_rest > 0)
        seconds_to_rest--;
    set_pump(pump_runs && seconds_to_rest == 0);
}
