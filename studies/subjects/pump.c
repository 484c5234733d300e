/* Branchy control code: the interlocks and the speed of a pump. */

enum mode { OFF, MANUAL, AUTOMATIC, FLUSH };

int pump_speed(enum mode mode, unsigned char level, short pressure, signed char celsius, unsigned char demand,
               _Bool valve_open, _Bool door_open)
{
    if (mode == OFF || (door_open && mode != MANUAL))
        return 0;
    if (level < 10 || celsius > 85 || celsius < -5)
        return 0;
    if (pressure > 800 || (!valve_open && pressure > 200))
        return 0;
    if (mode == FLUSH)
        return valve_open && level >= 50 ? 100 : 0;
    int speed = demand > 100 ? 100 : demand;
    if (mode == AUTOMATIC) {
        if (pressure < 300 && level > 30)
            speed += 20;
        else if (pressure > 600)
            speed -= 30;
    }
    if (celsius > 70 && speed > 60)
        speed = 60;
    if (speed < 15)
        return 0;
    return speed > 100 ? 100 : speed;
}
