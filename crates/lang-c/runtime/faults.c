/* Turns the sanitizers' verdicts and the kernel's signals into results.
 * The linker sends each report function to its __wrap_ twin here, before the slow and fatal report. */

#define ACCESS_REPORT(name, is_load, size, ...) \
    void __wrap___asan_report_##name(char *address, ##__VA_ARGS__) \
    { \
        note_overrun(address + size, is_load); \
        FAIL(fault_at_address(address)); \
    }
#define ACCESS_REPORTS(size) ACCESS_REPORT(load##size, 1, size) ACCESS_REPORT(store##size, 0, size)
ACCESS_REPORTS(1)
ACCESS_REPORTS(2)
ACCESS_REPORTS(4)
ACCESS_REPORTS(8)
ACCESS_REPORTS(16)
ACCESS_REPORT(load_n, 1, size, size_t size)
ACCESS_REPORT(store_n, 0, size, size_t size)

#define UNDEFINED(name, kind) \
    void __wrap___ubsan_handle_##name(void) { FAIL(kind); }
UNDEFINED(add_overflow_abort, FAULT_SIGNED_OVERFLOW)
UNDEFINED(sub_overflow_abort, FAULT_SIGNED_OVERFLOW)
UNDEFINED(mul_overflow_abort, FAULT_SIGNED_OVERFLOW)
UNDEFINED(negate_overflow_abort, FAULT_SIGNED_OVERFLOW)
UNDEFINED(shift_out_of_bounds_abort, FAULT_BAD_SHIFT)
UNDEFINED(float_cast_overflow_abort, FAULT_BAD_CONVERSION)
UNDEFINED(nonnull_arg_abort, FAULT_NULL_DEREFERENCE)
UNDEFINED(nonnull_return_v1_abort, FAULT_OTHER_UNDEFINED)
UNDEFINED(vla_bound_not_positive_abort, FAULT_OTHER_UNDEFINED)
UNDEFINED(load_invalid_value_abort, FAULT_OTHER_UNDEFINED)
UNDEFINED(invalid_builtin_abort, FAULT_OTHER_UNDEFINED)
UNDEFINED(alignment_assumption_abort, FAULT_MISALIGNED)
UNDEFINED(builtin_unreachable, FAULT_OTHER_UNDEFINED)

/* The array has a size in its type, whoever gave the memory. */
void __wrap___ubsan_handle_out_of_bounds_abort(void)
{
    test.overrun = OWN_OVERRUN;
    FAIL(FAULT_OUT_OF_BOUNDS);
}

void __wrap___ubsan_handle_divrem_overflow_abort(void *data, uintptr_t dividend, uintptr_t divisor)
{
    (void)data, (void)dividend;
    FAIL(divisor == 0 ? FAULT_DIVISION_BY_ZERO : FAULT_SIGNED_OVERFLOW);
}

void __wrap___ubsan_handle_pointer_overflow_abort(void *data, uintptr_t base)
{
    (void)data;
    FAIL(base == 0 ? FAULT_NULL_DEREFERENCE : FAULT_OUT_OF_BOUNDS);
}

void __wrap___ubsan_handle_type_mismatch_v1_abort(void *data, uintptr_t pointer)
{
    (void)data;
    FAIL(pointer < PAGE ? FAULT_NULL_DEREFERENCE : pointer >> 47 ? FAULT_WILD_POINTER : FAULT_MISALIGNED);
}

/* ASan found a fault in a library function that has no wrapper. It holds a lock, so the process has to go. */
void __asan_on_error(void)
{
    end_test_and_process(ENDING_FAULT + FAULT_OUT_OF_BOUNDS, 0, FRAME);
}

const char *__asan_default_options(void)
{
    return "detect_leaks=0:detect_stack_use_after_return=0:symbolize=0:handle_segv=0:handle_sigbus=0:"
           "handle_sigfpe=0:use_sigaltstack=0:detect_odr_violation=0:quarantine_size_mb=4:"
           "allocator_may_return_null=1:max_allocation_size_mb=16:malloc_context_size=0";
}

/* A failed assertion, or a decision to stop, says that the input is not allowed. */
#define REJECTS(name) \
    void __wrap_##name(void) { cw_reject(); }
REJECTS(__assert_fail)
REJECTS(exit)
REJECTS(_exit)
REJECTS(_Exit)

void __wrap_abort(void) { end_test(ending_of_abort(), CALLER, FRAME, FRAME); }

#if defined(__x86_64__)
#define PC_OF(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define SP_OF(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define FP_OF(context) ((context)->uc_mcontext.gregs[REG_RBP])
#else
#error "workers run on x86-64 only"
#endif

/* The innermost return address within the unit. The C library keeps no frame pointers to follow. */
static uintptr_t return_into_unit(const uintptr_t *stack)
{
    for (; (const char *)stack < test.stack_base; stack++)
        if (in_unit(*stack - 1))
            return *stack - 1;
    return 0;
}

static void on_signal(int number, siginfo_t *info, void *untyped_context)
{
    ucontext_t *context = untyped_context;
    uintptr_t place = (uintptr_t)PC_OF(context), address = (uintptr_t)info->si_addr;
    char *stack = (char *)SP_OF(context);
    void **frame = (void **)FP_OF(context);

    if (step_over_register(number, info->si_addr, context->uc_mcontext.gregs))
        return;

    u32 ending = ENDING_FAULT + FAULT_WILD_POINTER;
    if (number == SIGSYS && test.running) {
        test.forbidden_call = (u32)info->si_syscall + 1;
        end_test(ENDING_ABANDONED, in_unit(place) ? place : return_into_unit((uintptr_t *)stack), frame, stack);
    }
    if (number == SIGILL || number == SIGTRAP || number == SIGABRT)
        ending = in_unit(place) ? ending_of_abort() : ENDING_REJECTED;
    else if (number == SIGFPE)
        ending = ENDING_FAULT + FAULT_DIVISION_BY_ZERO;
    else if (test.stack_base - stack > 2 * MAX_STACK)
        ending = ENDING_FAULT + FAULT_STACK_OVERFLOW;
    else if (address < PAGE && info->si_code != SI_KERNEL)
        ending = ENDING_FAULT + FAULT_NULL_DEREFERENCE;
    else if (nearest_island_block(info->si_addr))
        ending = ENDING_FAULT + FAULT_OUT_OF_BOUNDS;
    /* A call through a null pointer has left the unit, but its return address is on top of the stack. */
    if (place < PAGE && test.running)
        place = return_into_unit((uintptr_t *)stack);
    end_test(ending, place, frame, stack);
}

/* Whether the process has grown by more than the limit since this was first asked. */
static int is_bloated(void)
{
    enum { MAX_KILOBYTES = 1 << 20 };
    static long first;
    struct rusage usage = {0};
    own_call(SYS_getrusage, RUSAGE_SELF, (long)&usage, 0);
    first = first ? first : usage.ru_maxrss;
    return usage.ru_maxrss - first > MAX_KILOBYTES;
}

/* Catches what spends no fuel: a loop inside a library or in assembly, and memory that the unit maps itself. */
static void on_tick(int number, siginfo_t *info, void *untyped_context)
{
    static u32 serial, ticks;
    static long fuel;
    ucontext_t *context = untyped_context;
    (void)number, (void)info;
    ticks = test.running && serial == test.serial && fuel == test.fuel ? ticks + 1 : 0;
    serial = test.serial;
    fuel = test.fuel;
    if (is_bloated() && test.running)
        end_test_and_process(ENDING_ABANDONED, (uintptr_t)PC_OF(context), (void **)FP_OF(context));
    if (ticks == 5) {
        test.fuel = 0;
        end_test_and_process(ENDING_FAULT + FAULT_HANG, (uintptr_t)PC_OF(context), (void **)FP_OF(context));
    }
}

static void catch_signals(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigaction(faults[i], &action, NULL);
    action.sa_sigaction = on_tick;
    sigaction(SIGPROF, &action, NULL);
    /* Processor time, so that a busy machine changes no result. */
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
}
