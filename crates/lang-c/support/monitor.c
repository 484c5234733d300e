/* Precedes the thunks of a worker that monitors a property. */

/* A pointer has no distance, so it stands as NaN. */
#define cw_number(x) __builtin_choose_expr(__builtin_classify_type(x) == 5, __builtin_nan(""), (x))

void cw_calling(unsigned site, int is_calling), cw_watch_overdue(unsigned site);

static double cw_least(double a, double b) { return a < b ? a : b; }
