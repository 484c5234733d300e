/* Sizes and numbers the packets of a small link layer. */
#include <stddef.h>
#include <stdint.h>

struct packet {
    uint8_t kind;
    const uint8_t *payload;
};

static uint8_t last_number;

/* The bytes that a queue of so many packets takes. */
size_t queue_bytes(uint8_t packets)
{
    if (packets == 0)
        return 0;
    return packets * sizeof(struct packet);
}

/* The number of the next packet, which is never zero. */
uint8_t next_number(void)
{
    if (++last_number == 0)
        last_number = 1;
    return last_number;
}
