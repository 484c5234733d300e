/* Precedes a unit whose mutants are behind a switch in a worker. `cw_on` also notes that a run has reached a mutant.
 * `cw_is` is for a mutant that its comparison senses. */
extern unsigned cw_mutant;
#define cw_is(mutant) (cw_mutant == (mutant) + 1u)
#define cw_on(mutant) (cw_mutant ? cw_is(mutant) : cw_reach(mutant))
int cw_reach(unsigned), cw_sense_s(const long *, int, long, long), cw_sense_f(const long *, int, double, double);
int cw_sense_u(const long *, int, unsigned long, unsigned long);
