/* Precedes code whose instructions are counted. `cw_routes_N` holds the price of each way on from place N. */
#define cw_open(place) const unsigned *cw_at __attribute__((cleanup(cw_return))) = cw_routes_##place
#define cw_pass(place) cw_travel(&cw_at, cw_routes_##place)

#ifdef CW_IS_LINKED
/* A linked file counts no steps of its own, and also goes into programs that lack the worker's runtime. */
__attribute__((weak)) void cw_travel(const unsigned **at, const unsigned *next) { (void)at, (void)next; }
__attribute__((weak)) void cw_return(const unsigned **at) { (void)at; }
#define cw_count(place) cw_pass(place)
#define cw_turn(turns) (void)0
#define cw_descend()
#define cw_reject() __builtin_trap()
#else
void cw_travel(const unsigned **at, const unsigned *next), cw_return(const unsigned **at);
#define cw_count(place) (cw_pass(place), cw_count(place))
#endif
