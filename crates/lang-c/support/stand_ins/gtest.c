/* Runs the C half of a GoogleTest suite where GoogleTest is not installed. Its arguments are the tests. */
#include <stdio.h>

int RUN_ONE(const char *name);

int main(int argc, char **argv)
{
    int at, failures = 0;
    for (at = 1; at < argc; at++) {
        int passed = RUN_ONE(argv[at]);
        printf("%s %s\n", passed ? "[       OK ]" : "[  FAILED  ]", argv[at]);
        fflush(stdout);
        failures += !passed;
    }
    return failures != 0;
}
