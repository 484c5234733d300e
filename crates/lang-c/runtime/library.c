/* Wrappers around the C library. They check memory before ASan's fatal interceptors do,
 * and record the strings that the code compares. */

#define CHECK(pointer, size) check_range(pointer, size, CALLER)
#define LENGTH(text, limit) checked_length(text, limit, CALLER)

static inline void check_range(const void *start, size_t size, uintptr_t place)
{
    if (!test.running)
        return;
    /* The library's declarations forbid null even for no bytes, and UBSan has checked that where it applies. */
    if (size && (uintptr_t)start < PAGE)
        FAIL_AT(FAULT_NULL_DEREFERENCE, place);
    const char *bad = first_poisoned(start, size);
    if (bad && size <= MAX_BLOCK)
        note_overrun((const char *)start + size, 0);
    if (bad || size > ARENA_SIZE)
        FAIL_AT(bad ? fault_at_address(bad) : FAULT_OUT_OF_BOUNDS, place);
    test.fuel -= (long)(size / 32);
    charge_bytes(size);
}

static size_t checked_length(const char *text, size_t limit, uintptr_t place)
{
    size_t len = 0;
    if (limit)
        check_range(text, 1, place);
    while (len < limit && text[len])
        len++;
    check_range(text, len < limit ? len + 1 : len, place);
    return len;
}

static void *move(void *to, const void *from, size_t size, int may_overlap, uintptr_t place)
{
    check_range(from, size, place);
    check_range(to, size, place);
    if (!may_overlap && to != from && gap_u((u64)to, (u64)from) < size)
        FAIL_AT(FAULT_OTHER_UNDEFINED, place);
    return raw_move(to, from, size);
}

/* ASan calls some of these as it starts, before the runtime is ready. */
#define WRAP(type, name, parameters, arguments, ...) \
    type __real_##name parameters; \
    type __wrap_##name parameters \
    { \
        if (!test.running) \
            return __real_##name arguments; \
        __VA_ARGS__ \
    }
#define WRAP_MOVE(name, may_overlap) \
    WRAP(void *, name, (void *to, const void *from, size_t size), (to, from, size), \
         return move(to, from, size, may_overlap, CALLER);)
#define WRAP_SET(name) \
    WRAP(void *, name, (void *to, int byte, size_t size), (to, byte, size), \
         CHECK(to, size); return raw_set(to, byte, size);)
WRAP_MOVE(memcpy, 0)
WRAP_MOVE(__asan_memcpy, 0)
WRAP_MOVE(memmove, 1)
WRAP_MOVE(__asan_memmove, 1)
WRAP_SET(memset)
WRAP_SET(__asan_memset)

static void remember_word(const char *word, size_t len)
{
    u32 hash = 0;
    if (len < 2)
        return;
    len = len < WORD_BYTES ? len : WORD_BYTES;
    for (size_t i = 0; i < len; i++)
        hash = hash * 31 + (u8)word[i];
    u32 *slot = shared + WORDS_START + hash % WORD_SLOTS * (1 + WORD_BYTES / 4);
    slot[0] = (u32)len;
    raw_move(slot + 1, word, len);
}

static int is_constant(const char *address)
{
    return address >= __executable_start && address < _end;
}

static u8 folded(char byte, int fold)
{
    return (u8)(fold && byte >= 'A' && byte <= 'Z' ? byte + 'a' - 'A' : byte);
}

/* The distance falls with each byte of common prefix, and as the first differing bytes near each other. */
static int compare(const char *a, size_t a_len, const char *b, size_t b_len, int fold)
{
    if (is_constant(a) != is_constant(b))
        remember_word(is_constant(a) ? a : b, is_constant(a) ? a_len : b_len);
    for (size_t i = 0; i < a_len || i < b_len; i++) {
        int left = i < a_len ? folded(a[i], fold) : 0, right = i < b_len ? folded(b[i], fold) : 0;
        if (left != right) {
            text_distance = (i < 4096 ? 4096 - i : 0) * 256 + gap_s(left, right);
            return left < right ? -1 : 1;
        }
    }
    return 0;
}

#define WRAP_COMPARE_BYTES(name) \
    WRAP(int, name, (const void *a, const void *b, size_t size), (a, b, size), \
         CHECK(a, size); CHECK(b, size); return compare(a, size, b, size, 0);)
#define WRAP_COMPARE_TEXT(name, limited_name, fold) \
    WRAP(int, name, (const char *a, const char *b), (a, b), \
         return compare(a, LENGTH(a, SIZE_MAX), b, LENGTH(b, SIZE_MAX), fold);) \
    WRAP(int, limited_name, (const char *a, const char *b, size_t limit), (a, b, limit), \
         return compare(a, LENGTH(a, limit), b, LENGTH(b, limit), fold);)
WRAP_COMPARE_BYTES(memcmp)
WRAP_COMPARE_BYTES(bcmp)
WRAP_COMPARE_TEXT(strcmp, strncmp, 0)
WRAP_COMPARE_TEXT(strcasecmp, strncasecmp, 1)

WRAP(size_t, strlen, (const char *text), (text), return LENGTH(text, SIZE_MAX);)
WRAP(size_t, strnlen, (const char *text, size_t limit), (text, limit), return LENGTH(text, limit);)
WRAP(char *, strcpy, (char *to, const char *from), (to, from),
     return move(to, from, LENGTH(from, SIZE_MAX) + 1, 0, CALLER);)
WRAP(char *, strncpy, (char *to, const char *from, size_t size), (to, from, size),
     CHECK(to, size); LENGTH(from, size); return __real_strncpy(to, from, size);)
WRAP(char *, strcat, (char *to, const char *from), (to, from),
     move(to + LENGTH(to, SIZE_MAX), from, LENGTH(from, SIZE_MAX) + 1, 0, CALLER); return to;)
WRAP(char *, strncat, (char *to, const char *from, size_t limit), (to, from, limit),
     CHECK(to + LENGTH(to, SIZE_MAX), LENGTH(from, limit) + 1); return __real_strncat(to, from, limit);)
WRAP(char *, strchr, (const char *text, int byte), (text, byte),
     for (;; text++) {
         CHECK(text, 1);
         if (*text == (char)byte || !*text)
             return *text == (char)byte ? (char *)text : NULL;
     })
WRAP(void *, memchr, (const void *bytes, int byte, size_t size), (bytes, byte, size),
     for (const char *at = bytes; size--; at++) {
         CHECK(at, 1);
         if (*at == (char)byte)
             return (void *)at;
     }
     return NULL;)
WRAP(char *, strrchr, (const char *text, int byte), (text, byte),
     LENGTH(text, SIZE_MAX); return __real_strrchr(text, byte);)
WRAP(char *, strstr, (const char *text, const char *part), (text, part),
     LENGTH(text, SIZE_MAX); remember_word(part, LENGTH(part, SIZE_MAX)); return __real_strstr(text, part);)
WRAP(long, strtol, (const char *text, char **end, int base), (text, end, base),
     CHECK(text, 1); return __real_strtol(text, end, base);)

static char *duplicate(const char *text, size_t len, uintptr_t place)
{
    return raw_move(allocate(len + 1, 0, place, FRAME), text, len);
}

WRAP(char *, strdup, (const char *text), (text), return duplicate(text, LENGTH(text, SIZE_MAX), CALLER);)
WRAP(char *, strndup, (const char *text, size_t limit), (text, limit),
     return duplicate(text, LENGTH(text, limit), CALLER);)

/* Linked files see a clock that stands still, so that runs repeat. */
WRAP(time_t, time, (time_t *now), (now), return now ? *now = 1700000000 : 1700000000;)
WRAP(clock_t, clock, (void), (), return 0;)

/* No test has a second thread, so what it joins is none. Only newer sanitizers notice that. */
WRAP(int, pthread_join, (unsigned long thread, void **result), (thread, result), abandon();)
WRAP(int, pthread_detach, (unsigned long thread), (thread), abandon();)

/* Streams live in memory, and those that a test leaves open are closed after it. */
enum { MAX_STREAMS = 8, STREAM_SIZE = 1 << 14 };
static FILE *streams[MAX_STREAMS];
static u32 stream_count;

void *cw_open_stream(const void *contents, unsigned long size)
{
    static char storage[MAX_STREAMS][STREAM_SIZE];
    FILE *stream = stream_count < MAX_STREAMS ? fmemopen(storage[stream_count], STREAM_SIZE, "w+") : NULL;
    if (!stream)
        abandon();
    streams[stream_count++] = stream;
    test.live_blocks++;
    test.fuel -= 500;
    fwrite(contents, 1, size, stream);
    rewind(stream);
    return stream;
}

WRAP(int, fclose, (FILE *stream), (stream),
     for (u32 i = 0; stream && i < stream_count; i++)
         if (streams[i] == stream) {
             streams[i] = NULL;
             test.live_blocks--;
             return __real_fclose(stream);
         }
     abandon();)

static void close_streams(void)
{
    while (stream_count)
        if (streams[--stream_count])
            __real_fclose(streams[stream_count]);
}
