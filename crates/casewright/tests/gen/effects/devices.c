/* Drivers that are given their devices: as an integer, as a pointer in a handle, and as an integer in a handle. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(uintptr_t)(address))
#define SPI1_BASE 0x40013000u
#define SPI1 SPI1_BASE
#define SPI2 0x40003800u
#define SPI_CR(spi) REGISTER((spi) + 0)
#define SPI_SR(spi) REGISTER((spi) + 8)

void spi_disable(uint32_t spi) { SPI_CR(spi) &= ~0x40u; }
void spi_wait(uint32_t spi) { while (!(SPI_SR(spi) & 2)) {} }

typedef struct { volatile uint32_t CONTROL, COUNT; } timer_registers;
typedef struct { timer_registers *Instance; } timer_handle;
#define TIMER1 ((timer_registers *)0x40020000u)
#define TIMER2 ((timer_registers *)0x40020400u)

void timer_restart(timer_handle *handle)
{
    handle->Instance->COUNT = 0;
    if (handle->Instance == TIMER2)
        handle->Instance->CONTROL |= 4;
}

#define UART0_BASE 0x40030000u
struct uart { uintptr_t base; };

static void write_register(uintptr_t base, unsigned offset, uint32_t value) { REGISTER(base + offset) = value; }
void uart_put(struct uart *uart, uint8_t byte) { write_register(uart->base, 8, byte); }
