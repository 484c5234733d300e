/* The memory that serves a test's inputs and its heap, with red zones kept in ASan's shadow memory.
 *
 * An access can jump a red zone. So each of the first inputs has an island to itself, with gigabytes of nothing
 * around it. The others and the heap lie side by side in the arena. */

#define ARENA ((char *)0x200000000000)
#define ISLANDS ((char *)0x1c0000000000)
/* It is odd in pages, so that no round index leads from one island to another. */
#define ISLAND_DISTANCE ((1ul << 34) + 1237 * PAGE)
enum {
    ARENA_SIZE = 128 << 20,
    /* ASan aborts on far larger requests, and a test that needs this much is not worth keeping. */
    MAX_BLOCK = 16 << 20,
    MAX_BLOCKS = 1 << 16,
    POISON_AHEAD = 1 << 20,
    MAX_ISLANDS = 64,
    /* An island has a poisoned shore before its block, and at least as much after it. */
    SHORE = 8 * PAGE,
    MAX_ISLAND_BLOCK = 1 << 19,
    ISLAND_SIZE = MAX_ISLAND_BLOCK + 3 * SHORE,
    /* A block that is shorter than this is set up with a few stores, whatever its size. */
    SMALL_BLOCK = 128,
    RED_ZONE = 0xFA,
    FREED = 0xFD,
};

enum block_state { BLOCK_INPUT, BLOCK_LIVE, BLOCK_FREED, BLOCK_REACHED };

static struct block {
    char *start;
    u32 size;
    u8 state, step_id;
    int buffer; /* Its number within the step, or -1 if the test did not provide it. */
    u32 places[2];
} blocks[MAX_BLOCKS];
static u32 block_count;
/* The arena's blocks, in the order of their addresses. */
static struct block *arena_blocks[MAX_BLOCKS];
static u32 arena_block_count;
/* Each island's block. The memory of one from an earlier test stays open until the island is used again. */
static struct island {
    struct block *block;
    char *open;
    size_t open_size;
} islands[MAX_ISLANDS];
static u32 island_count, next_alignment;
static char *arena_top, *poisoned_up_to;
static size_t shadow_offset;
static char *initial_state;

static inline int8_t *shadow_of(const void *address)
{
    return (int8_t *)(((uintptr_t)address >> 3) + shadow_offset);
}

static inline int is_poisoned(const char *address)
{
    int8_t shadow = *shadow_of(address);
    return shadow && (int8_t)((uintptr_t)address & 7) >= shadow;
}

static const char *first_poisoned(const char *start, size_t size)
{
    const char *end = start + (size < ARENA_SIZE ? size : ARENA_SIZE);
    for (const char *at = start; at < end;) {
        if (*shadow_of(at) == 0)
            at = (const char *)((uintptr_t)at | 7) + 1;
        else if (is_poisoned(at))
            return at;
        else
            at++;
    }
    return NULL;
}

static u32 fault_at_address(const void *address)
{
    return (u8)*shadow_of(address) == FREED ? FAULT_USE_AFTER_FREE : FAULT_OUT_OF_BOUNDS;
}

static inline size_t rounded(size_t size)
{
    return (size + 15) & ~(size_t)15;
}

/* In costs.c. */
static void note_refused_block(size_t size);

/* Fills the arena's newest block and lets the code use it. All that lies after the block is poisoned and unused. */
static inline void open_block(char *start, size_t size, int fill)
{
    if (size < SMALL_BLOCK) {
        const unsigned __int128 all_red = ~(unsigned __int128)0 / 0xFF * RED_ZONE;
        unsigned __int128 shadow = all_red << size / 8 * 8;
        _Static_assert(sizeof shadow == SMALL_BLOCK / 8, "one store covers the shadow of a small block");
        __builtin_memcpy(shadow_of(start), &shadow, sizeof shadow);
        __builtin_memset(start, fill, SMALL_BLOCK);
    } else {
        raw_set(shadow_of(start), 0, size / 8);
        raw_set(start, fill, size);
    }
    *shadow_of(start + size) = (int8_t)(size % 8 ? size % 8 : RED_ZONE);
}

static void map_at(void *address, size_t size, int flags)
{
    /* ASan's mmap would touch the shadow of the shadow. */
    flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, -1, 0) != (long)address) {
        fprintf(stderr, "cannot map memory at %p: %s\n", address, strerror(errno));
        leave_process(1);
    }
}

/* The first address from `start` on that has the alignment which the next block was asked to have. */
static inline char *aligned(char *start)
{
    if (next_alignment)
        start += -(uintptr_t)start & (next_alignment - 1);
    next_alignment = 0;
    return start;
}

static inline struct block *add_block(char *start, size_t size, enum block_state state, int fill)
{
    open_block(start, size, fill);
    test.fuel -= (long)(size / 128);
    if (state == BLOCK_LIVE) {
        test.live_blocks++;
        test.heap_bytes += (long)size;
        test.heap_peak = test.heap_bytes > test.heap_peak ? test.heap_bytes : test.heap_peak;
    }
    blocks[block_count] = (struct block){.start = start, .size = (u32)size, .state = (u8)state, .buffer = -1};
    return &blocks[block_count++];
}

static struct block *new_block(size_t size, enum block_state state, int fill)
{
    size_t red_zone = size < 64 ? 64 : size < 2048 ? rounded(size) : 2048;
    /* A run with another fill has another layout too, so that a result which depends on either shows. */
    if (test.fill == 0 && block_count < 1024)
        red_zone += 2048 + 16;
    if (size > MAX_BLOCK || block_count == MAX_BLOCKS || arena_top + size + 2 * POISON_AHEAD > ARENA + ARENA_SIZE) {
        note_refused_block(size);
        abandon();
    }
    char *start = aligned(arena_top);
    arena_top = start + rounded(size) + red_zone;
    for (; poisoned_up_to < arena_top + POISON_AHEAD; poisoned_up_to += POISON_AHEAD)
        raw_set(shadow_of(poisoned_up_to), RED_ZONE, POISON_AHEAD / 8);
    return arena_blocks[arena_block_count++] = add_block(start, size, state, fill);
}

/* A zeroed block for a buffer that the test provides. */
static struct block *new_input(size_t size, enum block_state state)
{
    if (island_count == MAX_ISLANDS || size > MAX_ISLAND_BLOCK || block_count == MAX_BLOCKS)
        return new_block(size, state, 0);
    struct island *island = &islands[island_count];
    char *shore = ISLANDS + island_count * ISLAND_DISTANCE;
    /* Blocks at one offset of their pages would compete for the same lines of the cache. */
    char *start = aligned(shore + SHORE + island_count * 192);
    if (!island->open) {
        map_at(shore, ISLAND_SIZE, MAP_FIXED_NOREPLACE);
        raw_set(shadow_of(shore), RED_ZONE, ISLAND_SIZE / 8);
    } else if (island->open != start || island->open_size >= SMALL_BLOCK || size >= SMALL_BLOCK) {
        raw_set(shadow_of(island->open), RED_ZONE, rounded(island->open_size) / 8 + 1);
    }
    island_count++;
    *island = (struct island){add_block(start, size, state, 0), start, size};
    return island->block;
}

/* The block of the island that an address is on or nearest to, if this test uses that island. */
static inline struct block *nearest_island_block(const char *address)
{
    size_t index = ((uintptr_t)address - (uintptr_t)ISLANDS + ISLAND_DISTANCE / 2) / ISLAND_DISTANCE;
    return index < island_count ? islands[index].block : NULL;
}

/* The block that an address is in, or just past. */
static struct block *block_around(const void *pointer)
{
    const char *address = pointer;
    struct block *block = nearest_island_block(address);
    if (address >= ARENA && address < arena_top && arena_block_count) {
        u32 low = 0, high = arena_block_count;
        while (high - low > 1) {
            u32 middle = (low + high) / 2;
            if (arena_blocks[middle]->start <= address)
                low = middle;
            else
                high = middle;
        }
        block = arena_blocks[low];
    }
    return block && (size_t)(address - block->start) <= block->size ? block : NULL;
}

/* Notes which input an access that ends at `end` has run over, and how long that would have had to be. */
static void note_overrun(const char *end, u32 is_load)
{
    const struct block *block = nearest_island_block(end);
    if (block && block->state != BLOCK_FREED && end > block->start + block->size && end - block->start <= MAX_BLOCK)
        test.overrun = (struct overrun){block->step_id, (u32)block->buffer, (u32)(end - block->start), is_load};
    else if (!block && !(end >= ARENA && end <= ARENA + ARENA_SIZE))
        test.overrun = OWN_OVERRUN;
}

static void *allocate(size_t size, int fill, uintptr_t place, void **frame)
{
    struct block *block = new_block(size, BLOCK_LIVE, fill);
    if (header[HEADER_FIND_LEAKS]) {
        block->places[0] = (u32)place;
        block->places[1] = unit_place(place, frame);
    }
    return block->start;
}

static struct block *block_to_free(void *pointer, uintptr_t place)
{
    struct block *block = block_around(pointer);
    if (block && block->state == BLOCK_FREED)
        FAIL_AT(FAULT_USE_AFTER_FREE, place);
    if (!block || block->start != pointer || block->state != BLOCK_LIVE)
        FAIL_AT(FAULT_BAD_FREE, place);
    return block;
}

static void release(struct block *block)
{
    block->state = BLOCK_FREED;
    test.live_blocks--;
    test.heap_bytes -= block->size;
    raw_set(shadow_of(block->start), FREED, rounded(block->size) / 8);
}

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void __real_free(void *);

/* Memory from before the test, or from inside the C library, is ASan's. */
static int is_foreign(void *pointer)
{
    return !test.running || (pointer && !block_around(pointer) && __sanitizer_get_ownership(pointer));
}

void *__wrap_malloc(size_t size)
{
    return test.running ? allocate(size, test.fill, CALLER, FRAME) : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    size_t total;
    if (!test.running)
        return __real_calloc(count, size);
    return allocate(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total, 0, CALLER, FRAME);
}

void *__real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void **result, size_t alignment, size_t size);

/* Whether a test is running and the arena can give this alignment. */
static int can_align(size_t alignment)
{
    /* ASan takes time in proportion to the alignment, and no fuel counts that. */
    if (test.running && alignment > 16 * PAGE)
        abandon();
    return test.running && alignment >= sizeof(void *) && alignment <= PAGE && !(alignment & (alignment - 1));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    if (!can_align(alignment) || size % alignment)
        return __real_aligned_alloc(alignment, size);
    next_alignment = (u32)alignment;
    return allocate(size, test.fill, CALLER, FRAME);
}

int __wrap_posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!can_align(alignment))
        return __real_posix_memalign(result, alignment, size);
    next_alignment = (u32)alignment;
    *result = allocate(size, test.fill, CALLER, FRAME);
    return 0;
}

void __wrap_free(void *pointer)
{
    if (is_foreign(pointer))
        __real_free(pointer);
    else if (pointer)
        release(block_to_free(pointer, CALLER));
}

void *__wrap_realloc(void *pointer, size_t size)
{
    if (is_foreign(pointer))
        return __real_realloc(pointer, size);
    struct block *old = pointer ? block_to_free(pointer, CALLER) : NULL;
    void *moved = old && size == 0 ? NULL : allocate(size, test.fill, CALLER, FRAME);
    if (old) {
        raw_move(moved, pointer, old->size < size ? old->size : size);
        release(old);
    }
    return moved;
}

static u32 reached[MAX_BLOCKS], reached_count;

static void reach_from(const char *start, size_t size)
{
    for (void *const *word = (void *const *)start; (const char *)(word + 1) <= start + size; word++) {
        struct block *block = block_around(*word);
        if (block && block->state == BLOCK_LIVE) {
            block->state = BLOCK_REACHED;
            reached[reached_count++] = (u32)(block - blocks);
        }
    }
}

/* The first block that neither a global nor the test can still reach. */
static const struct block *find_leak(void)
{
    reached_count = 0;
    reach_from(cw_state_start, (size_t)(cw_state_end - cw_state_start));
    for (u32 i = 0; i < block_count; i++)
        if (blocks[i].state == BLOCK_INPUT)
            reach_from(blocks[i].start, blocks[i].size);
    for (u32 i = 0; i < reached_count; i++)
        reach_from(blocks[reached[i]].start, blocks[reached[i]].size);
    for (u32 i = 0; i < block_count; i++)
        if (blocks[i].state == BLOCK_LIVE)
            return &blocks[i];
    return NULL;
}

static void set_up_memory(void)
{
    size_t scale;
    __asan_get_shadow_mapping(&scale, &shadow_offset);
    map_at(ARENA, ARENA_SIZE, MAP_FIXED_NOREPLACE);
    poisoned_up_to = ARENA;
    arena_top = ARENA + PAGE;
    for (const unsigned long *page = cw_register_pages; *page; page++) {
        /* ASan reserves the addresses from its shadow up, but leaves the low gigabytes of them unused. */
        int reserved = *page >= shadow_offset;
        map_at((void *)*page, PAGE, reserved ? MAP_FIXED : MAP_FIXED_NOREPLACE);
        if (reserved)
            map_at((void *)((uintptr_t)shadow_of((void *)*page) & -(uintptr_t)PAGE), PAGE, MAP_FIXED);
    }
    initial_state = __real_malloc((size_t)(cw_state_end - cw_state_start) + 1);
    raw_move(initial_state, cw_state_start, (size_t)(cw_state_end - cw_state_start));
}

static void reset_memory(void)
{
    /* Most tests use little of the arena, and a fixed size needs no call. */
    enum { FEW_BYTES = 1024 };
    size_t used = (size_t)(arena_top - ARENA - PAGE);
    if (used <= FEW_BYTES)
        __builtin_memset(shadow_of(ARENA + PAGE), RED_ZONE, FEW_BYTES / 8);
    else
        raw_set(shadow_of(ARENA + PAGE), RED_ZONE, used / 8);
    arena_top = ARENA + PAGE;
    block_count = arena_block_count = island_count = next_alignment = 0;
    raw_move(cw_state_start, initial_state, (size_t)(cw_state_end - cw_state_start));
    for (const unsigned long *page = cw_register_pages; *page; page++)
        raw_set((void *)*page, 0, PAGE);
}
