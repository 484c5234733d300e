/* Keeps the water in a steam boiler between two marks, once a second. -DMENDED takes out its planted fault. */
#include "boiler.h"

enum { PUMP_ON_BELOW = 400, PUMP_OFF_ABOVE = 600, FULL_LOAD = 90, IDLE_LOAD = 10 };
enum { SHORTEST_SURGE = 50, LONGEST_SURGE = 55, FOAMING_SURGES = 3, SETTLING_SECONDS = 60 };

static int pump_runs, surge_seconds, surges, seconds_to_settle;

void boiler_init(void)
{
    pump_runs = surge_seconds = surges = seconds_to_settle = 0;
}

/* `load` is the steam that is drawn, in percent. */
void boiler_step(int load)
{
    double litres = read_level();
    if (litres < PUMP_ON_BELOW)
        pump_runs = 1;
    else if (litres > PUMP_OFF_ABOVE)
        pump_runs = 0;

    /* Surges that match the drum's swing, and end at once, make the water foam. The pump waits for it to settle. */
    if (load > FULL_LOAD) {
        surge_seconds++;
    } else if (surge_seconds > 0) {
        int foams = load < IDLE_LOAD && surge_seconds >= SHORTEST_SURGE && surge_seconds <= LONGEST_SURGE;
        surges = foams ? surges + 1 : 0;
        surge_seconds = 0;
    }
    if (surges == FOAMING_SURGES) {
        seconds_to_settle = SETTLING_SECONDS;
        surges = 0;
    }
#ifdef MENDED
    if (litres < PUMP_ON_BELOW)
        seconds_to_settle = 0;
#endif
    if (seconds_to_settle > 0)
        seconds_to_settle--;
    set_pump(pump_runs && seconds_to_settle == 0);
}
