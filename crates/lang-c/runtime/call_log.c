/* The log of calls to stubs. Workers and written tests share this text, so that both spell a call alike.
 * A test file gets a section only if it uses one of the names in the section's heading, and a section uses only those
 * before it. What stands under CW_WORKER finds out what a test must not expect, and is left out of test files. */

//: stub_log stub_log_put
/* The log has a line for each call. Repeats are folded, and the calls past its end only go into a checksum. */
enum { STUB_LOG_LINES = 24, STUB_LOG_WIDTH = 400, STUB_LOG_HANDLES = 16, STUB_LOG_PERIOD = 4 };
static struct {
    int is_on, count, length, handle_count;
    unsigned long later_calls, checksum;
    const char *stream; /* Where the printed line that is not finished yet goes. */
    const volatile void *handles[STUB_LOG_HANDLES];
    struct { char text[STUB_LOG_WIDTH]; int period; unsigned long times; } lines[STUB_LOG_LINES + 1];
} stub_log;

#define RECORD_CALLS() stub_log_start()
static void stub_log_start(void)
{
    stub_log.is_on = 1;
    stub_log.count = stub_log.length = stub_log.handle_count = 0;
    stub_log.later_calls = stub_log.checksum = 0;
    stub_log.stream = 0;
}

static void stub_log_put(const char *text)
{
    char *line = stub_log.lines[stub_log.count].text;
    while (*text && stub_log.length < STUB_LOG_WIDTH - 1)
        line[stub_log.length++] = *text++;
    line[stub_log.length] = 0;
}

static void stub_log_digits(unsigned long long value, unsigned base, int least)
{
    char digits[24];
    int at = 23;
    for (digits[at] = 0; value || least > 0; value /= base, least--)
        digits[--at] = "0123456789ABCDEF"[value % base];
    stub_log_put(digits + at);
}

static unsigned long stub_log_sum(unsigned long sum, unsigned char byte)
{
    return ((sum ^ byte) * 16777619 + 1) & 0xFFFFFFFF;
}

static int stub_log_repeats(int earlier, int later, int period)
{
    for (; earlier >= 0 && period > 0; period--, earlier++, later++) {
        const char *one = stub_log.lines[earlier].text, *other = stub_log.lines[later].text;
        if (stub_log.lines[earlier].period || stub_log.lines[later].period)
            return 0;
        for (; *one || *other; one++, other++)
            if (*one != *other)
                return 0;
    }
    return period == 0;
}

static void stub_log_end_line(void)
{
    const char *text = stub_log.lines[stub_log.count].text;
    int period;
#ifdef CW_WORKER
    note_end_of_line(stub_log.count, stub_log.count == STUB_LOG_LINES);
#endif
    stub_log.length = 0;
    stub_log.stream = 0;
    if (stub_log.count == STUB_LOG_LINES) {
        for (stub_log.later_calls++; *text; text++)
            stub_log.checksum = stub_log_sum(stub_log.checksum, (unsigned char)*text);
        return;
    }
    stub_log.lines[stub_log.count++].period = 0;
    for (period = 1; period <= STUB_LOG_PERIOD && period < stub_log.count; period++) {
        int start = stub_log.count - period, is_folded = stub_log.lines[start - 1].period == period;
        if (stub_log_repeats(start - is_folded - period, start, period)) {
#ifdef CW_WORKER
            note_folding(start, period);
#endif
            stub_log.count = start + !is_folded;
            stub_log.lines[stub_log.count - 1].period = period;
            stub_log.lines[stub_log.count - 1].times = is_folded ? stub_log.lines[start - 1].times + 1 : 2;
            return;
        }
    }
}

/* Stops recording, and spells the lines that stand for several calls. */
static void stub_log_stop(void)
{
    int count;
    if (stub_log.stream)
        stub_log_end_line();
    count = stub_log.count;
    for (stub_log.count = 0; stub_log.count < count; stub_log.count++, stub_log.length = 0) {
        int period = stub_log.lines[stub_log.count].period;
        if (period == 0)
            continue;
        stub_log_put("... ");
        if (period > 1) {
            stub_log_put("these ");
            stub_log_digits((unsigned)period, 10, 1);
            stub_log_put(" calls ");
        }
        stub_log_digits(stub_log.lines[stub_log.count].times, 10, 1);
        stub_log_put(" times");
    }
    if (stub_log.later_calls) {
        stub_log_put("... and ");
        stub_log_digits(stub_log.later_calls, 10, 1);
        stub_log_put(" more, with checksum ");
#ifdef CW_WORKER
        if (doubts.is_checksum_unknown)
            stub_log_put("?");
        else
#endif
        stub_log_digits(stub_log.checksum, 16, 8);
        stub_log.count++;
    }
    stub_log.is_on = 0;
}

//: CHECK_CALLS CHECK_NO_CALLS
#ifndef CW_WORKER
#define CHECK_CALLS(...) stub_log_check(__LINE__, __VA_ARGS__, (const char *)0)
#define CHECK_NO_CALLS() stub_log_check(__LINE__, (const char *)0)

/* A `?` stands for a value that the code never set. */
static int stub_log_matches(const char *expected, const char *actual)
{
    for (; *expected; expected++) {
        if (*expected == '?' && *actual != '?') {
            while (*actual && *actual != ' ' && *actual != ',' && *actual != ')' && *actual != ']' && *actual != '}')
                actual++;
        } else if (*expected != *actual++) {
            return 0;
        }
    }
    return !*actual;
}

static void stub_log_show(const char *before, const char *text)
{
    printf("%s%s", before, text ? "" : "no further call");
    for (; text && *text; text++) {
        if (*text == '\n' || *text == '\r')
            printf("\\%c", *text == '\n' ? 'n' : 'r');
        else
            printf("%c", *text);
    }
}

static void stub_log_check(int line, ...)
{
    __builtin_va_list rest;
    const char *expected, *actual;
    int at = 0;
    stub_log_stop();
    __builtin_va_start(rest, line);
    do {
        expected = __builtin_va_arg(rest, const char *);
        actual = at < stub_log.count ? stub_log.lines[at].text : 0;
        at++;
    } while (expected && actual && stub_log_matches(expected, actual));
    __builtin_va_end(rest);
    if (!expected && !actual)
        return;
    printf("%s:%d: line %d of the calls", __FILE__, line, at);
    stub_log_show(": expected ", expected);
    stub_log_show(", got ", actual);
    printf("\n");
    failed_checks++;
}
#endif

//: stub_log_call stub_log_end
CW_LINKAGE int stub_log_call(const char *name)
{
#ifdef CW_WORKER
    if (!follow_step())
        return 0;
#endif
    if (!stub_log.is_on)
        return 0;
    if (stub_log.stream)
        stub_log_end_line();
    stub_log_put(name);
    stub_log_put("(");
    return 1;
}

CW_LINKAGE void stub_log_end(void)
{
    stub_log_put(")");
    stub_log_end_line();
}

//: stub_log_word
/* Starts an argument, or a member with its name as the label. */
CW_LINKAGE void stub_log_word(const char *label, const char *word)
{
    char last = stub_log.lines[stub_log.count].text[stub_log.length - 1];
    stub_log_put(last == '(' || last == '{' ? "" : ", ");
    stub_log_put(label);
    stub_log_put(*label ? "=" : "");
    stub_log_put(word);
}

//: stub_log_int
CW_LINKAGE void stub_log_int(const char *label, long long value)
{
#ifdef CW_WORKER
    if (is_unset_number((u64)value))
        return put_unknown(label);
#endif
    stub_log_word(label, value < 0 ? "-" : "");
    stub_log_digits(value < 0 ? 0 - (unsigned long long)value : (unsigned long long)value, 10, 1);
}

//: stub_log_unsigned
CW_LINKAGE void stub_log_unsigned(const char *label, unsigned long long value, unsigned base)
{
#ifdef CW_WORKER
    if (is_unset_number(value))
        return put_unknown(label);
#endif
    stub_log_word(label, base == 16 ? "0x" : "");
    stub_log_digits(value, base, base == 16 ? 2 : 1);
}

//: stub_log_enum
/* The further arguments are the name and the value of each enumerator. */
CW_LINKAGE void stub_log_enum(const char *label, long long value, int count, ...)
{
    __builtin_va_list rest;
    const char *found = 0;
    __builtin_va_start(rest, count);
    while (!found && count--) {
        const char *name = __builtin_va_arg(rest, const char *);
        found = __builtin_va_arg(rest, int) == value ? name : 0;
    }
    __builtin_va_end(rest);
    if (found)
        stub_log_word(label, found);
    else
        stub_log_int(label, value);
}

//: stub_log_float
/* The last digits of a result can differ between compilers and processors. */
CW_LINKAGE void stub_log_float(const char *label, double value)
{
    char digits[32];
#ifdef CW_WORKER
    if (value != value)
        return put_unknown(label);
#endif
    __builtin_snprintf(digits, sizeof digits, "%g", value);
    stub_log_word(label, digits);
}

//: stub_log_pointer
CW_LINKAGE void stub_log_pointer(const char *label, size_t address)
{
#ifdef CW_WORKER
    if (is_unset_number(address))
        return put_unknown(label);
#endif
    stub_log_word(label, address ? "_" : "NULL");
}

//: stub_log_handle
/* Handles are numbered as they first appear, because their addresses differ from run to run. */
CW_LINKAGE void stub_log_handle(const char *label, const volatile void *handle)
{
    int at = 0;
    while (at < stub_log.handle_count && stub_log.handles[at] != handle)
        at++;
#ifdef CW_WORKER
    if (handle && at == stub_log.handle_count && has_no_steady_number(handle))
        return put_unknown(label);
#endif
    stub_log_word(label, handle ? "#" : "NULL");
    if (!handle)
        return;
    if (at == stub_log.handle_count && at < STUB_LOG_HANDLES)
        stub_log.handles[stub_log.handle_count++] = handle;
    stub_log_digits((unsigned)at + 1, 10, 1);
}

//: stub_log_open stub_log_close
CW_LINKAGE int stub_log_open(const char *label, const volatile void *object, size_t size)
{
#ifdef CW_WORKER
    if (object && !may_log(object, size))
        return 0;
#endif
    (void)size;
    stub_log_word(label, object ? "{" : "NULL");
    return object != 0;
}

CW_LINKAGE void stub_log_close(void)
{
    stub_log_put("}");
}

//: stub_log_bytes
CW_LINKAGE void stub_log_bytes(const char *label, const volatile void *start, size_t size)
{
    const volatile unsigned char *bytes = (const volatile unsigned char *)start;
    size_t at, shown = size <= 24 ? size : 16;
    unsigned long sum = 0;
#ifdef CW_WORKER
    if (bytes && !may_log(bytes, size))
        return;
#endif
    stub_log_word(label, bytes ? "[" : "NULL");
    if (!bytes)
        return;
    for (at = 0; at < shown; at++) {
        stub_log_put(at ? " " : "");
#ifdef CW_WORKER
        if (has_unset_byte(bytes, at, at + 1, size))
            put_wildcard();
        else
#endif
        stub_log_digits(bytes[at], 16, 2);
    }
    for (; at < size; at++)
        sum = stub_log_sum(sum, bytes[at]);
    if (shown < size) {
        stub_log_put(" ... checksum ");
#ifdef CW_WORKER
        if (has_unset_byte(bytes, shown, size, size))
            put_wildcard();
        else
#endif
        stub_log_digits(sum, 16, 8);
    }
    stub_log_put("]");
}

//: stub_log_character
static void stub_log_character(char character)
{
    char text[2] = {0, 0};
    int is_plain = (character >= ' ' && character <= '~') || character == '\n' || character == '\r' || character == '\t';
    text[0] = is_plain ? character : '<';
    stub_log_put(text);
    if (!is_plain) {
        stub_log_digits((unsigned char)character, 16, 2);
        stub_log_put(">");
    }
}

//: stub_log_text
/* The text ends at a zero, or after `most` characters. */
CW_LINKAGE void stub_log_text(const char *label, const char *text, size_t most)
{
    enum { SHOWN = 80 };
    size_t at;
    unsigned long sum = 0;
#ifdef CW_WORKER
    if (text && !may_log_text(text, most))
        return;
#endif
    stub_log_word(label, text ? "'" : "NULL");
    for (at = 0; text && at < most && text[at]; at++) {
        if (at < SHOWN)
            stub_log_character(text[at]);
        else
            sum = stub_log_sum(sum, (unsigned char)text[at]);
    }
    stub_log_put(text ? "'" : "");
    if (at > SHOWN) {
        stub_log_put(" ... checksum ");
        stub_log_digits(sum, 16, 8);
    }
}

//: stub_log_formatted
/* Logs the arguments of a printf format. A bit of `hidden` marks one that is a place in the source. */
CW_LINKAGE void stub_log_formatted(const char *format, unsigned long hidden, __builtin_va_list rest)
{
#ifdef CW_WORKER
    if (format && !may_log_text(format, (size_t)-1))
        return;
#endif
    while (format && *format) {
        size_t most = (size_t)-1;
        int longs = 0, is_precision = 0;
        unsigned long long value;
        char kind;
        if (*format++ != '%')
            continue;
        for (; (kind = *format) != 0; format++) {
            if (kind == '.') {
                is_precision = 1;
                most = 0;
            } else if (kind == '*') {
                int given = __builtin_va_arg(rest, int);
                stub_log_int("", given);
                most = is_precision ? (size_t)given : most;
                hidden >>= 1;
            } else if (kind >= '0' && kind <= '9') {
                most = is_precision ? most * 10 + (size_t)(kind - '0') : most;
            } else if (kind == 'l' || kind == 'z' || kind == 't' || kind == 'j') {
                longs += 1 + (kind == 'j');
            } else if (kind != 'h' && kind != '-' && kind != '+' && kind != ' ' && kind != '#') {
                break;
            }
        }
        format += kind != 0;
        switch (kind) {
        case '%':
            continue;
        case 's':
        case 'p': {
            const char *pointer = __builtin_va_arg(rest, const char *);
            if (kind == 'p' || longs || hidden & 1)
                stub_log_pointer("", (size_t)pointer);
            else
                stub_log_text("", pointer, most);
            break;
        }
        case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
            stub_log_float("", __builtin_va_arg(rest, double));
            break;
        case 'c': case 'd': case 'i': case 'o': case 'u': case 'x': case 'X':
            value = longs > 1 ? __builtin_va_arg(rest, unsigned long long)
                    : longs   ? __builtin_va_arg(rest, unsigned long)
                              : __builtin_va_arg(rest, unsigned);
            if (hidden & 1)
                stub_log_word("", "_");
            else if (kind == 'd' || kind == 'i')
                stub_log_int("", longs > 1 ? (long long)value : longs ? (long)value : (int)value);
            else
                stub_log_unsigned("", value, kind == 'u' ? 10 : 16);
            break;
        default:
            return;
        }
        hidden >>= 1;
    }
}

//: stub_log_print
/* Printed text takes a line of the log for each of its lines, whichever calls printed them. */
CW_LINKAGE void stub_log_print(const char *stream, const void *text, size_t size)
{
    size_t at;
#ifdef CW_WORKER
    if (!follow_step() || !may_log(text, size))
        return;
#endif
    for (at = 0; stub_log.is_on && at < size; at++) {
        char character = ((const char *)text)[at];
        /* These two letters tell `stdout`, `stderr` and `file` apart. */
        if (stub_log.stream && (stub_log.stream[0] != stream[0] || stub_log.stream[3] != stream[3]))
            stub_log_end_line();
        if (!stub_log.stream) {
            stub_log.stream = stream;
            stub_log_put(stream);
            stub_log_put(": ");
        }
        stub_log_character(character);
        if (character == '\n' || stub_log.length >= STUB_LOG_WIDTH / 2)
            stub_log_end_line();
    }
}

//: stub_log_print_text
CW_LINKAGE void stub_log_print_text(const char *stream, const char *text)
{
#ifdef CW_WORKER
    if (!follow_step() || !may_log_text(text, (size_t)-1))
        return;
#endif
    for (; stub_log.is_on && *text; text++)
        stub_log_print(stream, text, 1);
}

//: stub_log_print_character
CW_LINKAGE void stub_log_print_character(const char *stream, int character)
{
    char text = (char)character;
    stub_log_print(stream, &text, 1);
}

//: stub_log_print_formatted
CW_LINKAGE void stub_log_print_formatted(const char *stream, const char *format, __builtin_va_list arguments)
{
    static char text[1024];
    __builtin_va_list copy;
#ifdef CW_WORKER
    if (!follow_step())
        return;
#endif
    if (!stub_log.is_on)
        return;
    __builtin_va_copy(copy, arguments);
    if (__builtin_vsnprintf(text, sizeof text, format, copy) >= 0)
        stub_log_print_text(stream, text);
    __builtin_va_end(copy);
}
