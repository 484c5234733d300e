#include "meter.h"

typedef struct {
    volatile uint32_t STATUS;
    volatile uint32_t DATA;
} uart_registers;

#define UART ((uart_registers *)0x40004400u)
#define TX_EMPTY 0x80u
#define POLLS 4

meter_status uart_put(uint8_t byte)
{
    for (int i = 0; i < POLLS; i++) {
        if (UART->STATUS & TX_EMPTY) {
            UART->DATA = byte;
            return METER_OK;
        }
    }
    return METER_TIMEOUT;
}
