/* Registers whose reads are scripted. It mirrors READS in support/pieces.c: the page is closed while a script
 * has values left, and each access is stepped over with the trap flag. */

enum { MAX_READ_SCRIPTS = 4, MAX_READS = 8, TRAP_FLAG = 0x100, WRITE_FAULT = 2 };

static struct read_script {
    char *address, values[MAX_READS * 8];
    size_t size, count, next;
} read_scripts[MAX_READ_SCRIPTS];
static u32 read_script_count;

static void set_access(const char *address, int access)
{
    syscall(SYS_mprotect, (uintptr_t)address & -(uintptr_t)PAGE, PAGE, access);
}

static void guard_registers(int access)
{
    for (u32 i = 0; i < read_script_count; i++)
        if (access != PROT_NONE || read_scripts[i].next < read_scripts[i].count)
            set_access(read_scripts[i].address, access);
}

void cw_script_reads(const volatile void *address, unsigned long size, const void *values, unsigned long count)
{
    if (read_script_count == MAX_READ_SCRIPTS || size > 8 || count > MAX_READS)
        abandon();
    struct read_script *script = &read_scripts[read_script_count++];
    *script = (struct read_script){.address = (char *)(uintptr_t)address, .size = size, .count = count};
    raw_move(script->values, values, size * count);
}

/* Whether an instruction that writes memory does not read it too. Compilers may join `reg |= bit` into one
 * instruction, and that has to use up a value as the separate read would. */
static int only_stores(const u8 *code)
{
    while (*code == 0x66 || *code == 0x67 || (*code & 0xF0) == 0x40)
        code++;
    for (const char *move = "\x0F\x88\x89\xA2\xA3\xC4\xC5\xC6\xC7\xF2\xF3"; *move; move++)
        if (*code == (u8)*move)
            return 1;
    return 0;
}

/* Whether the signal was part of an access to a guarded page. */
static int step_over_register(int number, const char *address, greg_t *registers)
{
    if (number == SIGTRAP && registers[REG_EFL] & TRAP_FLAG) {
        registers[REG_EFL] &= ~TRAP_FLAG;
        guard_registers(PROT_NONE);
        return 1;
    }
    int is_guarded = 0;
    for (u32 i = 0; number == SIGSEGV && i < read_script_count; i++) {
        struct read_script *script = &read_scripts[i];
        if ((uintptr_t)script->address / PAGE != (uintptr_t)address / PAGE)
            continue;
        is_guarded = 1;
        set_access(address, PROT_READ | PROT_WRITE);
        int is_read = !(registers[REG_ERR] & WRITE_FAULT) || !only_stores((const u8 *)registers[REG_RIP]);
        if (script->address == address && script->next < script->count && is_read)
            raw_move(script->address, script->values + script->size * script->next++, script->size);
    }
    if (is_guarded) {
        registers[REG_EFL] |= TRAP_FLAG;
        test.fuel -= 1000;
    }
    return is_guarded;
}
