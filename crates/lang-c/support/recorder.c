/* Goes before a unit in a project's own build. It is C89 and includes nothing, so that it changes no header's meaning.
 * It maps its file by raw system calls, because tests often fake `open`. */
#ifndef CW_RECORDER
#define CW_RECORDER
#define CW_LINKAGE static __attribute__((unused))

extern char *cw_getenv(const char *) __asm__("getenv");
extern long cw_syscall(long, ...) __asm__("syscall");

/* The file that casewright shares with every process of a test run. */
struct cw_board {
    unsigned mutant; /* The one that is on, plus one. */
    unsigned measures;
    unsigned char marks[CW_MARKS];
};

static struct cw_board *cw_shared, cw_private;

static struct cw_board *cw_board(void)
{
    enum { OPEN = 2, CLOSE = 3, MMAP = 9 };
    const char *path;
    long file, address = -1;
    if (cw_shared)
        return cw_shared;
    path = cw_getenv("CASEWRIGHT_BOARD");
    file = path ? cw_syscall(OPEN, path, 2L) : -1;
    if (file >= 0) {
        address = cw_syscall(MMAP, 0L, (long)sizeof cw_private, 3L, 1L, file, 0L);
        cw_syscall(CLOSE, file);
    }
    return cw_shared = address == -1 ? &cw_private : (struct cw_board *)address;
}

/* Before any test can clear the environment or use up the file descriptors. */
static __attribute__((constructor)) void cw_attach(void) { cw_board(); }

CW_LINKAGE int cw_switched(unsigned mutant)
{
    struct cw_board *board = cw_board();
    if (!board->mutant)
        board->marks[mutant] = 1;
    return board->mutant == mutant + 1;
}
#endif
