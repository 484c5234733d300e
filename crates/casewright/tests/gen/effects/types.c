/* Types that are wider, more strictly aligned or more guarded than the usual ones. */
#include <stdatomic.h>
#include <stdint.h>

unsigned __int128 scaled(uint32_t x) { return (unsigned __int128)x << 70; }
int is_huge(__int128 x) { return x > (__int128)INT64_MAX * 4 ? 1 : 0; }
long double third(long double x) { return x / 3; }

typedef struct { _Alignas(64) int count; } cache_line;
int is_busy(const cache_line *line, cache_line copy) { return line->count > copy.count ? 1 : 0; }

typedef struct { atomic_int users; atomic_flag busy; } lock;
_Thread_local unsigned flag_turns;

int try_lock(lock *shared)
{
    flag_turns++;
    if (atomic_flag_test_and_set(&shared->busy))
        return 0;
    shared->users = 1;
    return 1;
}
