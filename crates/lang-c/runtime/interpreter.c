/* Runs batches of encoded tests. */

enum { MAX_NESTING = 64 };

static void store_bits(u8 *memory, u32 bit_offset, u32 width, u64 value)
{
    for (u32 bit = 0; bit < width; bit++)
        memory[(bit_offset + bit) / 8] |= (u8)((value >> bit & 1) << (bit_offset + bit) % 8);
}

static inline void store_scalar(char *address, u32 size, u64 value)
{
    switch (size) {
    case 1: __builtin_memcpy(address, &value, 1); break;
    case 2: __builtin_memcpy(address, &value, 2); break;
    case 4: __builtin_memcpy(address, &value, 4); break;
    default: __builtin_memcpy(address, &value, 8); break;
    }
}

static inline u64 wide(const u32 *words)
{
    return words[0] | (u64)words[1] << 32;
}

/* The object that an earlier step made. One that was never made, or is gone, makes the test meaningless. */
static const char *object(u32 step_id, u32 offset, u32 pointers)
{
    if (!(test.finished_steps >> step_id & 1))
        abandon();
    const char *pointer = pointers ? pointer_at(test.frames[step_id] + offset) : test.frames[step_id] + offset;
    if (pointers > 1)
        pointer = is_readable(pointer, sizeof pointer) ? pointer_at(pointer) : NULL;
    const struct block *block = block_around(pointer);
    /* A written test passes on whatever a mutant made. */
    if (!cw_mutant && (!pointer || (block && block->state == BLOCK_FREED)))
        abandon();
    return pointer;
}

/* A thunk says that its call returned without success. */
void cw_fail_step(void)
{
    test.failed_steps |= 1ull << test.step;
}

static __attribute__((noinline)) void call(u32 operation, u32 repeat, char *frame)
{
    if (__builtin_setjmp(test.way_out_of_step)) {
        *(u32 *)frame = 1;
        return;
    }
    while (repeat--) {
        cw_thunks[operation](frame);
        test.fuel -= 4;
    }
}

static __attribute__((noinline)) void interpret(const u32 *code)
{
    char *nest[MAX_NESTING], *memory = NULL;
    u32 depth = 0, id = 0;
    int buffers = 0;
    for (u8 steps = 0;;) {
        const u32 *operand = code + 1;
        switch (*code) {
        case OP_STEP:
            test.step = steps++;
            id = operand[0] % MAX_STEP_IDS;
            memory = test.frames[id] = new_block(operand[1], BLOCK_INPUT, 0)->start;
            buffers = 0;
            code += 3;
            break;
        case OP_SCALAR:
            store_scalar(memory + operand[0], operand[1], wide(operand + 2));
            code += 5;
            break;
        case OP_BITS:
            store_bits((u8 *)memory, operand[0], operand[1], wide(operand + 2));
            code += 5;
            break;
        case OP_WIDE_FLOAT: {
            long double value = ((union { u64 bits; double value; }){wide(operand + 1)}).value;
            raw_move(memory + operand[0], &value, sizeof value);
            code += 4;
            break;
        }
        case OP_DATA:
            raw_move(memory, operand + 1, operand[0]);
            code += 2 + (operand[0] + 3) / 4;
            break;
        case OP_ENTER: {
            struct block *block = new_input(operand[1], operand[2] ? BLOCK_LIVE : BLOCK_INPUT);
            block->step_id = (u8)id;
            block->buffer = buffers++;
            store_scalar(memory + operand[0], sizeof(void *), (uintptr_t)block->start);
            nest[depth++ % MAX_NESTING] = memory;
            memory = block->start;
            code += 4;
            break;
        }
        case OP_ALIGN:
            next_alignment = operand[0];
            code += 2;
            break;
        case OP_LEAVE:
            memory = nest[--depth % MAX_NESTING];
            code += 1;
            break;
        case OP_OBJECT:
            store_scalar(memory + operand[0], sizeof(void *), (uintptr_t)object(operand[1], operand[2], operand[3]));
            code += 5;
            break;
        case OP_END_POINTER: {
            const char *start = pointer_at(memory + operand[1]);
            for (u32 i = 0; start && i < operand[2]; i++)
                start = pointer_at(start);
            store_scalar(memory + operand[0], sizeof(void *), (uintptr_t)start + operand[3]);
            code += 5;
            break;
        }
        case OP_ADDRESS:
            store_scalar(memory + operand[0], sizeof(void *), (uintptr_t)cw_addresses[operand[1]]);
            code += 3;
            break;
        case OP_CALL:
            guard_registers(PROT_NONE);
            call(operand[0], operand[1], test.frames[id]);
            guard_registers(PROT_READ | PROT_WRITE);
            test.finished_steps |= 1ull << id;
            code += 3;
            break;
        case OP_WATCH:
            code = watch(operand, id);
            break;
        case OP_MUTANT:
            cw_mutant = operand[0] + 1;
            test.fuel = test.first_fuel = operand[1];
            code += 3;
            break;
        default:
            if (scenario.serial == test.serial)
                judge_scenario();
            return;
        }
    }
}

/* Runs one test and publishes its result. Gives where the next test starts: each is preceded by its length. */
static __attribute__((noinline)) const u32 *run_test(const u32 *code)
{
    shared[HEADER_RUNNING] = 1;
    test.result[RESULT_BALANCE] = CANARY;
    reset_memory();
    errno = 0;
    test.serial++;
    test.fuel = test.first_fuel = header[HEADER_FUEL];
    cw_mutant = test.digest = test.forbidden_call = 0;
    test.fill = (u8)header[HEADER_FILL];
    test.next_hit = (struct hit *)(test.result + RESULT_WORDS);
    test.result[RESULT_ENDING] = ENDING_RETURNED;
    test.reading_words = test.live_blocks = test.new_edge_count = 0;
    test.finished_steps = test.failed_steps = 0;
    test.heap_bytes = 0;
    test.stack_base = (char *)FRAME;
    if (__builtin_setjmp(test.way_out) == 0) {
        test.running = 1;
        interpret(code + 1);
        test.running = 0;
        const struct block *leak = header[HEADER_FIND_LEAKS] && test.live_blocks ? find_leak() : NULL;
        if (leak) {
            test.result[RESULT_ENDING] = ENDING_FAULT + FAULT_LEAK;
            test.result[RESULT_PLACE] = leak->places[0];
            test.result[RESULT_UNIT_PLACE] = leak->places[1];
        }
    }
    guard_registers(PROT_READ | PROT_WRITE);
    read_script_count = 0;
    close_streams();
    publish_result();
    return code + 1 + *code;
}

int main(void)
{
    set_up_memory();
    size_t largest_result = RESULT_WORDS + (size_t)cw_site_count * HIT_WORDS + MAX_READING_WORDS;
    /* Constructors have run by now. They may do all that a written test's may. */
    char byte = filter_system_calls() ? READY_FILTERED : READY_UNFILTERED;
    /* From here on nothing needs explaining, and a full log would make writes fail. */
    own_call(SYS_dup2, STDOUT_FILENO, STDERR_FILENO, 0);
    /* The socket closes when casewright ends, however it ends. */
    while (own_call(SYS_write, CHANNEL, (long)&byte, 1) == 1 && own_call(SYS_read, CHANNEL, (long)&byte, 1) == 1) {
        raw_move(header, shared, sizeof header);
        const u32 *code = shared + INPUT_START;
        test.result = shared + OUTPUT_START;
        for (u32 left = header[HEADER_COUNT]; left && test.result + largest_result < shared + SHARED_WORDS; left--)
            code = run_test(code);
    }
    leave_process(0);
}
