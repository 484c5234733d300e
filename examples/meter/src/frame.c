#include "meter.h"

#define FRAME_START 0x7E
#define FRAME_SIZE 4

/* A frame is its start byte, an interval in seconds, and a checksum. */
meter_status frame_decode(const uint8_t *frame, size_t length, uint16_t *interval)
{
    if (length != FRAME_SIZE || frame[0] != FRAME_START)
        return METER_BAD_FRAME;
    if (crc8(frame, FRAME_SIZE - 1) != frame[FRAME_SIZE - 1])
        return METER_BAD_CRC;
    *interval = (uint16_t)(frame[1] << 8 | frame[2]);
    return METER_OK;
}
