/* How a test ends, and the result that it leaves. */

/* Stands in a result until it is sealed. */
enum { CANARY = 0x5EA1ED42 };

/* A system call of the runtime's own. The filter knows it by its address, and lets it through. */
long own_call(long number, long first, long second, long third);
extern char after_own_call[];
__asm__(".text\nown_call: mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx; syscall\nafter_own_call: ret");

static int in_unit(uintptr_t address)
{
    return address >= (uintptr_t)cw_unit_start && address < (uintptr_t)cw_unit_end;
}

/* The innermost address within the unit, found by following frame pointers. */
static u32 unit_place(uintptr_t place, void **frame)
{
    for (int depth = 0; !in_unit(place); depth++) {
        uintptr_t room = (uintptr_t)test.stack_base - (uintptr_t)frame;
        if (depth == 64 || room < 2 * sizeof *frame || room > (4 << 20))
            return 0;
        place = (uintptr_t)frame[1] - 1;
        frame = frame[0];
    }
    return (u32)place;
}

static void note_ending(u32 ending, uintptr_t place, void **frame)
{
    test.result[RESULT_ENDING] = ending;
    test.result[RESULT_PLACE] = place < (uintptr_t)_end ? (u32)place : 0;
    test.result[RESULT_UNIT_PLACE] = unit_place(place, frame);
    /* Only a test that returns has readings. In their place comes any overrun. */
    __builtin_memcpy(readings, &test.overrun, sizeof test.overrun);
    test.reading_words = test.overrun.bytes ? sizeof test.overrun / sizeof *readings : 0;
    test.overrun.bytes = 0;
    /* An abandoned test has the number of its forbidden system call, plus one, in the place of the address. */
    if (ending == ENDING_ABANDONED)
        test.result[RESULT_PLACE] = test.forbidden_call;
}

static NORETURN void leave_process(int status)
{
    for (;;)
        syscall(SYS_exit_group, status);
}

static void publish_progress(u32 is_running)
{
    shared[HEADER_OUTPUT_WORDS] = (u32)(test.result - shared - OUTPUT_START);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    shared[HEADER_DONE] = header[HEADER_DONE];
    shared[HEADER_RUNNING] = is_running;
}

static inline u64 sum_of(const void *start, size_t size)
{
    u64 sum = 0;
    for (size_t at = 0; at < size; at += sizeof sum) {
        u64 word;
        __builtin_memcpy(&word, (const char *)start + at, sizeof word);
        sum += word;
    }
    return sum;
}

/* Ends the worker because the test wrote over its own result. The test is blamed for that death. */
static NORETURN void die_of_overwritten_result(void)
{
    publish_progress(1);
    leave_process(1);
}

/* Checks the test's hits and frees their sites for the next test. Gives their sum, for the seal. */
static inline u64 close_hits(const struct hit *hits)
{
    u64 sum = 0;
    for (const struct hit *hit = hits; hit < test.next_hit; hit++) {
        if (hit->site >= cw_site_count || hit_of_site[hit->site] != hit)
            die_of_overwritten_result();
        hit_of_site[hit->site] = NULL;
        sum += sum_of(hit, sizeof *hit);
    }
    return sum;
}

/* Makes the result's words add up to its seal. `body_sum` is the sum of its hits and its readings. */
static inline void seal_result(u64 body_sum)
{
    u64 balance = (u64)header[HEADER_SEAL] + header[HEADER_DONE] - body_sum;
    /* These words have just been stored one by one, and a wider load of them would stall. */
    const volatile u32 *words = test.result;
    _Static_assert(RESULT_BALANCE + 2 == RESULT_WORDS, "the balance ends a result's fixed words");
    for (u32 at = 0; at < RESULT_BALANCE; at += 2)
        balance -= words[at] + ((u64)words[at + 1] << 32);
    __builtin_memcpy(test.result + RESULT_BALANCE, &balance, sizeof balance);
}

static void publish_result(void)
{
    if (test.result[RESULT_BALANCE] != CANARY)
        die_of_overwritten_result();
    struct hit *hits = (struct hit *)(test.result + RESULT_WORDS);
    u64 body_sum = close_hits(hits);

    int returned = test.result[RESULT_ENDING] == ENDING_RETURNED;
    /* An edge that only a failing test took still counts as new. */
    for (u32 i = 0; !returned && i < test.new_edge_count; i++)
        *new_edges[i] = 1;

    /* An even number of words keeps the next result's hits aligned. */
    u32 words = (test.reading_words + 1) & ~1u;
    if (words) {
        raw_move(test.next_hit, readings, words * sizeof *readings);
        body_sum += sum_of(readings, words * sizeof *readings);
    }
    test.result[RESULT_STEP] = test.step;
    __builtin_memcpy(test.result + RESULT_FAILED_STEPS, &test.failed_steps, sizeof test.failed_steps);
    test.result[RESULT_FUEL] = (u32)(test.first_fuel - (test.fuel < 0 ? 0 : test.fuel));
    test.result[RESULT_DIGEST] = test.digest;
    test.result[RESULT_NOVEL] = returned && test.new_edge_count;
    test.result[RESULT_LIVE_BLOCKS] = test.live_blocks;
    test.result[RESULT_HITS] = (u32)(test.next_hit - hits);
    test.result[RESULT_READING_WORDS] = words;
    seal_result(body_sum);
    test.result = (u32 *)test.next_hit + words;
    header[HEADER_DONE]++;
    publish_progress(0);
}

/* The frames that a jump skips leave their red zones behind. */
static void unpoison_stack(char *lowest)
{
    if (lowest >= test.stack_base || test.stack_base - lowest > (64 << 20))
        return;
    lowest = (char *)((uintptr_t)lowest & ~(uintptr_t)15);
    __asan_unpoison_memory_region(lowest, (size_t)(test.stack_base - lowest));
}

static NORETURN __attribute__((noinline)) void end_test(u32 ending, uintptr_t place, void **frame, void *stack)
{
    if (!test.running)
        leave_process(1);
    test.running = 0;
    note_ending(ending, place, frame);
    unpoison_stack(stack);
    /* siglongjmp is 30 times slower here, because ASan intercepts it. */
    __builtin_longjmp(test.way_out, 1);
}

/* For endings that may have interrupted the C library or ASan while it held a lock. */
static NORETURN void end_test_and_process(u32 ending, uintptr_t place, void **frame)
{
    if (test.running) {
        test.running = 0;
        note_ending(ending, place, frame);
        publish_result();
    }
    leave_process(0);
}

#define FAIL_AT(kind, place) end_test(ENDING_FAULT + (kind), place, FRAME, FRAME)
#define FAIL(kind) FAIL_AT(kind, CALLER)
#define SPEND(amount) (__builtin_expect((test.fuel -= (long)(amount)) < 0, 0) && test.running ? FAIL(FAULT_HANG) : (void)0)

void cw_reject(void)
{
    end_test(ENDING_REJECTED, CALLER, FRAME, FRAME);
}

static NORETURN void abandon(void)
{
    end_test(ENDING_ABANDONED, CALLER, FRAME, FRAME);
}

void cw_leave(void)
{
    unpoison_stack((char *)FRAME);
    __builtin_longjmp(test.way_out_of_step, 1);
}
