/* The worker's side of the log of calls and of the devices' memory. Both lie outside the unit's state, so a run that
 * does not use them does not pay for restoring them. */

/* What clang fills a local variable with. */
enum { UNSET_BYTE = 0xAA };
/* What parts the lines of the log in its reading. infer/stubs/log.rs has it too. */
#define LINE_SEPARATOR '\x1E'

/* The addresses by which observables name the log and errno. */
const char *cw_call_log;
int cw_errno;

/* What the log of this step holds that a written test could not repeat. */
static struct {
    int is_unreadable, is_checksum_unknown, line_has_wildcard, has_local_handle;
    u32 lines_with_wildcards;
} doubts;

static int is_readable(const char *address, size_t size);
static void emit(u32 word);
static void emit_bytes(u32 kind, const char *bytes, u32 size);
static int follow_step(void);
static int is_unset_number(u64 value);
static void put_wildcard(void);
static void put_unknown(const char *label);

/* Whether memory can be read. That of constants takes a system call to find out, so their pages are remembered. */
static int can_read(const char *start, size_t size)
{
    static uintptr_t constant_pages[64];
    uintptr_t page = (uintptr_t)start / PAGE;
    int is_on_stack = start >= (char *)FRAME && start < test.stack_base && size <= (size_t)(test.stack_base - start);
    int is_in_one_page = is_constant(start) && size <= PAGE - (uintptr_t)start % PAGE;
    if (is_on_stack || (is_in_one_page && constant_pages[page % 64] == page))
        return !first_poisoned(start, size);
    if (size > MAX_BLOCK || !is_readable(start, size))
        return 0;
    if (is_in_one_page)
        constant_pages[page % 64] = page;
    return 1;
}

/* Whether a stub may look at memory. If not, no test checks this log, so none looks there either. */
static int may_log(const volatile void *start, size_t size)
{
    int may = size == 0 || can_read((const char *)start, size);
    doubts.is_unreadable |= !may;
    return may;
}

static int may_log_text(const char *text, size_t most)
{
    for (size_t at = 0; at < most; at++) {
        if (!may_log(text + at, 1))
            return 0;
        if (!text[at])
            break;
        doubts.is_unreadable |= at > 0 && (u8)text[at] == UNSET_BYTE && (u8)text[at - 1] == UNSET_BYTE;
    }
    return 1;
}

/* Whether a byte from `first` up to `end` was never set. One such byte alone is more likely a marker of a protocol. */
static int has_unset_byte(const volatile u8 *bytes, size_t first, size_t end, size_t size)
{
    for (size_t at = first; at < end; at++)
        if (bytes[at] == UNSET_BYTE && ((at > 0 && bytes[at - 1] == UNSET_BYTE) || (at + 1 < size && bytes[at + 1] == UNSET_BYTE)))
            return 1;
    return 0;
}

/* Whether a new handle may get another number in another build. Compilers differ on which of the unit's local
 * variables share an address, and that shifts the numbers of all later handles. */
static int has_no_steady_number(const volatile void *handle)
{
    doubts.has_local_handle |= (const char *)handle >= (char *)FRAME && (const char *)handle < test.stack_base;
    return doubts.has_local_handle;
}

static void note_end_of_line(int line, int goes_into_checksum)
{
    doubts.is_checksum_unknown |= goes_into_checksum && doubts.line_has_wildcard;
    doubts.lines_with_wildcards = (doubts.lines_with_wildcards & ~(1u << line)) | (u32)doubts.line_has_wildcard << line;
    doubts.line_has_wildcard = 0;
}

/* Lines with wildcards are equal here, but need not be in a test, which would then not fold them. */
static void note_folding(int first_line, int count)
{
    doubts.is_unreadable |= (doubts.lines_with_wildcards >> first_line & ((1u << count) - 1)) != 0;
}

/* Empties the devices for a new test, and checks the unit's side of a transfer. */
static void prepare_memory_access(int *page_count, const void *buffer, size_t size, uintptr_t place)
{
    static u32 serial;
    if (serial != test.serial)
        *page_count = 0;
    serial = test.serial;
    check_range(buffer, size, place);
    test.fuel -= (long)(size / 2) + *page_count;
}

#define CW_WORKER
#define STUB_ANY_BLOCK ((unsigned long)-1)
#include "call_log.c"
#include "device_memory.c"

/* Starts the log anew if it is that of an earlier step. Gives whether this run is observed, and so needs a log. */
static int follow_step(void)
{
    static u32 serial, step;
    if (!header[HEADER_DIGEST] && !test.reading_words)
        return 0;
    if (serial != test.serial || step != test.step || !stub_log.is_on) {
        serial = test.serial;
        step = test.step;
        doubts.is_unreadable = doubts.is_checksum_unknown = doubts.line_has_wildcard = doubts.has_local_handle = 0;
        stub_log_start();
    }
    return 1;
}

/* Whether a number was never set. An argument of one byte that only looks so is taken at its word. */
static int is_unset_number(u64 value)
{
    int depth = 0;
    if ((u8)value != UNSET_BYTE)
        return 0;
    for (const char *at = stub_log.lines[stub_log.count].text; *at; at++)
        depth += (*at == '{') - (*at == '}');
    for (int unused_bits = 0; unused_bits <= (depth > 0 ? 56 : 48); unused_bits += (64 - unused_bits) / 2) {
        u64 pattern = 0xAAAAAAAAAAAAAAAA >> unused_bits;
        if (value == pattern || value == (pattern | ~(UINT64_MAX >> unused_bits)))
            return 1;
    }
    return 0;
}

static void put_wildcard(void)
{
    stub_log_put("?");
    doubts.line_has_wildcard = 1;
}

static void put_unknown(const char *label)
{
    stub_log_word(label, "");
    put_wildcard();
}

/* Emits the reading of the log or of errno, if that is what `address` stands for. Gives whether it did. */
static int watch_stubs(const void *address)
{
    static char text[sizeof stub_log.lines];
    u32 size = 0;
    if (address == &cw_errno) {
        cw_errno = errno;
        emit_bytes(READ_BYTES, address, sizeof cw_errno);
        return 1;
    }
    if (address != &cw_call_log)
        return 0;
    if (follow_step())
        stub_log_stop();
    else
        stub_log.count = doubts.is_unreadable = 0;
    for (int line = 0; line < stub_log.count; line++) {
        for (const char *at = stub_log.lines[line].text; *at; at++)
            text[size++] = *at;
        text[size++] = LINE_SEPARATOR;
    }
    if (doubts.is_unreadable)
        emit(READ_MISSING);
    else
        emit_bytes(READ_TEXT, text, size);
    return 1;
}
