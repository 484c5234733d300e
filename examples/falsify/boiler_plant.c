/* The boiler itself: the pump adds water, and steam takes it away. */
#include "boiler.h"

double level = 500;
static int pump_is_on;

double read_level(void) { return level; }

void set_pump(int is_on) { pump_is_on = is_on; }

void plant_step(int load)
{
    level += (pump_is_on ? 12 : 0) - 0.08 * load;
}
