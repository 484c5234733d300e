/* Reads the values that a test could check, without ever faulting. */

enum { MAX_TEXT = 400 };

static void emit(u32 word)
{
    if (header[HEADER_DIGEST]) {
        test.digest = (test.digest ^ word ^ test.digest >> 15) * 0x9E3779B1u + 1;
        return;
    }
    if (test.reading_words + 2 >= MAX_READING_WORDS)
        abandon();
    readings[test.reading_words++] = word;
}

static void emit_bytes(u32 kind, const char *bytes, u32 size)
{
    emit(kind);
    emit(size);
    for (u32 at = 0; at < size; at += 4) {
        u32 word = 0;
        if (size - at < 4)
            raw_move(&word, bytes + at, size - at);
        else
            __builtin_memcpy(&word, bytes + at, 4);
        emit(word);
    }
}

static int is_readable(const char *address, size_t size)
{
    extern char etext[], __init_array_start[];
    /* The linker may leave a hole before the writable segment. */
    uintptr_t at = (uintptr_t)address, hole_end = (uintptr_t)__init_array_start;
    unsigned char resident;
    int known = at >= hole_end && at + size <= (uintptr_t)_end;
    known |= block_around(address) != NULL;
    if (address >= etext && at < hole_end)
        known = syscall(SYS_mincore, at & -(uintptr_t)PAGE, 1, &resident) == 0;
    for (const unsigned long *page = cw_register_pages; *page; page++)
        known |= at >= *page && at + size <= *page + PAGE;
    return known && size > 0 && !first_poisoned(address, size);
}

static const char *pointer_at(const char *address)
{
    const char *pointer;
    __builtin_memcpy(&pointer, address, sizeof pointer);
    return pointer;
}

/* Emits the reading of a pointer. It is told by what it points at, never by its address. */
static void emit_pointer(const char *pointer, int is_text, u32 current_id)
{
    if (!pointer)
        return emit(READ_NULL);
    const struct block *block = block_around(pointer);
    if (block && block->buffer >= 0) {
        emit(READ_BUFFER);
        emit(block->step_id);
        emit((u32)block->buffer);
        return emit((u32)(pointer - block->start));
    }
    for (u32 len = 0; is_text && len < MAX_TEXT && is_readable(pointer + len, 1); len++)
        if (!pointer[len])
            return emit_bytes(READ_TEXT, pointer, len);
    for (u32 id = 0; id < MAX_STEP_IDS; id++)
        if (test.finished_steps >> id & 1 && id != current_id && pointer_at(test.frames[id] + FRAME_RESULT) == pointer) {
            emit(READ_RESULT);
            return emit(id);
        }
    emit(READ_ELSEWHERE);
}

/* Emits the reading of a pointer that may be one of the known addresses. */
static void emit_known_pointer(const char *pointer, u32 current_id)
{
    for (u32 index = 0; pointer && cw_addresses[index]; index++)
        if (cw_addresses[index] == pointer) {
            emit(READ_KNOWN);
            return emit(index);
        }
    emit_pointer(pointer, 0, current_id);
}

/* How many bytes, up to a limit, lie between an address and the end of its block. */
static u32 rest_of_block(const char *address, u32 limit)
{
    const struct block *block = block_around(address);
    u32 rest = block ? (u32)(block->start + block->size - address) : 0;
    return rest < limit ? rest : limit;
}

static const u32 *watch(const u32 *operands, u32 step_id)
{
    u32 how = operands[1], size = operands[2], offset_count = operands[3];
    const u32 *offsets = operands + 4;
    const char *address = operands[0] ? cw_addresses[operands[0] - 1] : test.frames[step_id];
    if (operands[0] && watch_stubs(address))
        return offsets + offset_count;
    address += offsets[0];
    for (u32 i = 1; i < offset_count; i++)
        address = is_readable(address, sizeof address) && pointer_at(address) ? pointer_at(address) + offsets[i] : NULL;

    if (how == WATCH_REST_OF_BLOCK)
        size = rest_of_block(address, size);
    if (!is_readable(address, size))
        emit(READ_MISSING);
    else if (how == WATCH_BYTES || how == WATCH_REST_OF_BLOCK)
        emit_bytes(READ_BYTES, address, size);
    else if (how == WATCH_KNOWN_POINTER)
        emit_known_pointer(pointer_at(address), step_id);
    else
        emit_pointer(pointer_at(address), how == WATCH_TEXT, step_id);
    return offsets + offset_count;
}
