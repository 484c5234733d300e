/* What stubs remember when they act as devices. Workers and written tests share this text; see call_log.c for how it
 * is cut into sections. */

//: stub_memory
/* The contents of devices, in pages that exist once they are written. A page of STUB_ANY_BLOCK is part of a register
 * file, or else what each block holds until it is written. */
enum { STUB_PAGE_BYTES = 64, STUB_PAGES = 256 };
static struct {
    int count;
    struct stub_page {
        const char *device;
        unsigned long block, number;
        unsigned char bytes[STUB_PAGE_BYTES];
    } pages[STUB_PAGES];
} stub_memory;

static int stub_page_is_in(const struct stub_page *page, const char *device, unsigned long block)
{
    const char *own = page->device;
    if (page->block != block)
        return 0;
    for (; *own && *own == *device; own++)
        device++;
    return *own == *device;
}

static struct stub_page *stub_page_at(const char *device, unsigned long block, unsigned long offset)
{
    struct stub_page *page;
    for (page = stub_memory.pages; page < stub_memory.pages + stub_memory.count; page++)
        if (page->number == offset / STUB_PAGE_BYTES && stub_page_is_in(page, device, block))
            return page;
    return 0;
}

//: stub_memory_read
/* A register that was never written holds zero, and a block is erased. */
CW_LINKAGE void stub_memory_read(const char *device, unsigned long block, unsigned long offset, void *to, size_t size)
{
    const struct stub_page *page = 0;
    size_t at;
#ifdef CW_WORKER
    prepare_memory_access(&stub_memory.count, to, size, CALLER);
#endif
    for (at = 0; at < size; at++, offset++) {
        if (at == 0 || offset % STUB_PAGE_BYTES == 0) {
            page = stub_page_at(device, block, offset);
            page = page ? page : stub_page_at(device, STUB_ANY_BLOCK, offset);
        }
        ((unsigned char *)to)[at] = page ? page->bytes[offset % STUB_PAGE_BYTES] : block == STUB_ANY_BLOCK ? 0 : 0xFF;
    }
}

//: stub_memory_write PRELOAD
/* What no longer fits is lost. */
CW_LINKAGE void stub_memory_write(const char *device, unsigned long block, unsigned long offset, const void *from, size_t size)
{
    struct stub_page *page = 0;
    size_t at;
#ifdef CW_WORKER
    prepare_memory_access(&stub_memory.count, from, size, CALLER);
#endif
    for (at = 0; at < size; at++, offset++) {
        if (at == 0 || offset % STUB_PAGE_BYTES == 0)
            page = stub_page_at(device, block, offset);
        if (!page && stub_memory.count == STUB_PAGES)
            continue;
        if (!page) {
            page = &stub_memory.pages[stub_memory.count];
            stub_memory_read(device, block, offset - offset % STUB_PAGE_BYTES, page->bytes, STUB_PAGE_BYTES);
            page->device = device;
            page->block = block;
            page->number = offset / STUB_PAGE_BYTES;
            stub_memory.count++;
        }
        page->bytes[offset % STUB_PAGE_BYTES] = ((const unsigned char *)from)[at];
    }
}

//: stub_memory_erase
CW_LINKAGE void stub_memory_erase(const char *device, unsigned long block)
{
    struct stub_page *page;
    int at;
#ifdef CW_WORKER
    prepare_memory_access(&stub_memory.count, 0, 0, CALLER);
#endif
    for (page = stub_memory.pages; page < stub_memory.pages + stub_memory.count; page++)
        if (stub_page_is_in(page, device, block))
            for (at = 0; at < STUB_PAGE_BYTES; at++)
                page->bytes[at] = 0xFF;
}
