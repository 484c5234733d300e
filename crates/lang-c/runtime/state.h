/* What the parts of the runtime share. */
typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

/* From the generated harness. */
extern void (*const cw_thunks[])(char *frame);
extern void *const cw_addresses[];
extern const u32 cw_site_count;
extern const unsigned long cw_register_pages[]; /* Ends with zero. */

/* From the linker. */
extern char cw_state_start[], cw_state_end[], cw_unit_start[], cw_unit_end[], __executable_start[], _end[];

enum { PAGE = 4096, MAX_STEP_IDS = 64, MAX_NEW_EDGES = 4096, MAX_READING_WORDS = 1 << 20, CHANNEL = 200 };

struct hit {
    u32 site;
    u8 counts[2], step, is_float;
    u64 distance, operands[2];
};
_Static_assert(sizeof(struct hit) == HIT_WORDS * 4, "the protocol fixes the size of a hit");

static u32 *shared;

/* The header as the worker knows it. The code under test can write over the one in the shared memory. */
static u32 header[HEADER_WORDS];

/* The mutant that is on, plus one. The unit reads it. */
u32 cw_mutant;

/* An input that was too short: its step's id, its number within that step, and the bytes that were needed. */
struct overrun {
    u32 step_id, buffer, bytes, is_load;
};

/* Stands for an overrun of the code's own memory, as no step has this id. */
#define OWN_OVERRUN ((struct overrun){NO_STEP, 0, 1, 0})

/* The test that is running. */
static struct {
    int running;
    long fuel, first_fuel;
    u32 digest, forbidden_call;
    u8 step, fill;
    u32 serial;
    u32 *result;
    struct hit *next_hit;
    u32 reading_words;
    u32 live_blocks;
    long heap_bytes, heap_peak;
    char *frames[MAX_STEP_IDS];
    u64 finished_steps;
    u64 failed_steps; /* By their positions. */
    u32 new_edge_count;
    struct overrun overrun; /* Its bytes are zero unless the test is about to end for it. */
    char *stack_base;
    void *way_out[5], *way_out_of_step[5];
} test;

static struct hit **hit_of_site;
static u32 readings[MAX_READING_WORDS];
static u32 *new_edges[MAX_NEW_EDGES];

/* The C library's own, which ASan does not see: they have to cross red zones. */
static void *(*raw_move)(void *, const void *, size_t);
static void *(*raw_set)(void *, int, size_t);

#define CALLER ((uintptr_t)__builtin_return_address(0) - 1)
#define FRAME ((void **)__builtin_frame_address(0))
#define NORETURN __attribute__((noreturn))
