#include "meter.h"

#define REG_STATUS 0x01
#define REG_DEGREES 0x02
#define READY 0x08
#define TRIES 3

meter_status sensor_read(int16_t *decicelsius)
{
    for (int i = 0; i < TRIES; i++) {
        uint8_t value = 0;
        if (hal_i2c_read(REG_STATUS, &value) != 0)
            return METER_BUS_ERROR;
        if (!(value & READY))
            continue;
        if (hal_i2c_read(REG_DEGREES, &value) != 0)
            return METER_BUS_ERROR;
        *decicelsius = (int16_t)(value * 5 - 400);
        return METER_OK;
    }
    return METER_TIMEOUT;
}
