/* The firmware of a small meter: a sensor on I2C, and frames over a UART. */
#ifndef METER_H
#define METER_H

#include <stddef.h>
#include <stdint.h>

typedef enum { METER_OK, METER_TIMEOUT, METER_BUS_ERROR, METER_BAD_FRAME, METER_BAD_CRC } meter_status;

uint8_t crc8(const uint8_t *data, size_t length);
meter_status frame_decode(const uint8_t *frame, size_t length, uint16_t *interval);
meter_status sensor_read(int16_t *decicelsius);
meter_status uart_put(uint8_t byte);

/* From the vendor's library, which exists only for the target. */
int hal_i2c_read(uint8_t address, uint8_t *value);

#endif
