/* casewright reads and covers C11, GNU extensions and odd control flow, and is not misled by what the unit prints. */
#include <stdatomic.h>
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <stdio.h>
#include <wchar.h>
inline int inl(int x) { return x > 3 ? 1 : 0; }
_Thread_local int tl; static _Atomic int at;
int thr(int x) { if (tl > 2) return 1; tl += x & 3; atomic_fetch_add(&at, 1); return at > 2 ? 5 : inl(x); }
int gen(int x) { return _Generic(x, int: x > 0 ? 1 : 2, default: 3); }
int vla(unsigned char n) { int v[n + 1]; v[0] = n; return v[0] > 9 && sizeof v > 8; }
int elvis(int a, int b) { return a ?: b > 2 ? 4 : ({ int t = b; t < 0 ? -t : t; }) & 1; }
int cg(int x) { static void *t[] = {&&a, &&b}; goto *t[x & 1]; a: return 1; b: return 2; }
double cx(double complex z) { return creal(z) > 1 ? 1 : 0; }
int dig(const char *s) { char *e; errno = 0; long v = strtol(s, &e, 10); if (isdigit(*s) && !errno && v == 42 && *e == ';') return 1; return 0; }
int wl(const wchar_t *w) { return wcslen(w) > 2 ? 1 : 0; }
int duff(int n) { int k = 0; n &= 15; switch (n % 2) { case 0: do { k++; case 1: k++; } while (--n > 0); } return k; }
void talk(int n) { if (n > 2) printf("hello %d", n); else fputs("FAIL test_talk", stderr); }
struct __attribute__((packed)) pk { char c; int i; }; int pk(struct pk *p) { return p->i == 77 ? 1 : 0; }
int cmp(const void *a, const void *b) { return *(const int *)a < *(const int *)b ? -1 : 1; }
void srt(int *v, size_t n) { if (n > 1) qsort(v, n, sizeof *v, cmp); }
int (*choose(int k))(int) { return k ? gen : 0; }
int mac(int x) { if (x) do { x--; } while (0); else return 7; for (;;) if (x++ > 3 || x < 0) break; return x & 1; }
