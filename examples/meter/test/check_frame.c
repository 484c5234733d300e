#include "meter.h"

int main(void)
{
    uint8_t frame[] = {0x7E, 0, 60, 0};
    uint16_t interval = 0;
    frame[3] = crc8(frame, 3);
    return frame_decode(frame, sizeof frame, &interval) != METER_OK || interval != 60;
}
