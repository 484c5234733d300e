/* A worker's runtime: one translation unit, built without sanitizers and linked with the instrumented unit.
 * protocol.h is generated from the constants in worker/protocol.rs. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "filter.h"
#include "harm.h"
#include "protocol.h"
#include "probes.h"
#include "state.h"

/* Each part uses only those before it. */
#include "ending.c"
#include "memory.c"
#include "probes.c"
#define CW_LINKAGE
#define CW_RECORD(site, holds, distance) record(site, holds, distance, cw_last.left, cw_last.right, cw_last.is_float)
#include "criteria.c"
#include "mutants.c"
#include "costs.c"
#include "properties.c"
#include "registers.c"
#include "faults.c"
#include "library.c"
#include "formats.c"
#include "stubs.c"
#include "watch.c"
#include "confine.c"
#include "interpreter.c"
