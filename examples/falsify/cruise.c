/* Cruise control, ten times a second, with a model of its car. -DMENDED takes out its planted fault. */
#include <stdbool.h>

#define SET_SPEED 25.0 /* Metres a second. */

typedef struct {
    double speed, integral;
    int stalled_ticks, stalls;
    bool is_boosting;
} cruise;

void cruise_init(cruise *c)
{
    *c = (cruise){.speed = SET_SPEED};
}

static double clamp(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

/* Gives the force, from -1 for full braking to 1 for full throttle. */
double cruise_step(cruise *c, bool is_towing)
{
    double error = SET_SPEED - c->speed;
    c->integral = clamp(c->integral + 0.01 * error, -0.5, 0.5);

    /* A trailer that holds the car just under its speed for five seconds, on three hills, calls for a lower gear. */
    c->stalled_ticks = is_towing && error > 1.0 && error < 1.1 ? c->stalled_ticks + 1 : 0;
    if (c->stalled_ticks == 50)
        c->stalls++;
    if (c->stalls == 3) {
        c->is_boosting = true;
        c->stalls = 0;
    }
#ifdef MENDED
    if (error < 0)
#else
    if (error < 0 && is_towing)
#endif
        c->is_boosting = false;
    return c->is_boosting ? 1 : clamp(0.3 * error + c->integral, -1, 1);
}

/* `slope` is in percent, and `result` is what the controller gave. */
void car_step(cruise *c, double result, double slope)
{
    c->speed += 0.1 * (1.6 * result - 0.098 * slope - 0.02 * c->speed);
}
