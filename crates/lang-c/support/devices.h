/* Once a test sets `remember` or preloads some bytes, the stubs of a device read back what it holds. */
static struct { int remember; } devices_stub;
#define STUB_ANY_BLOCK ((unsigned long)-1)
#define PRELOAD(reader, offset, ...) \
    do { \
        const unsigned char given_[] = {__VA_ARGS__}; \
        stub_memory_write(#reader, STUB_ANY_BLOCK, offset, given_, sizeof given_); \
        devices_stub.remember = 1; \
    } while (0)
