/* Code that leans on the C library: it jumps, parses options, takes a list of arguments and has its own strlen. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

typedef struct { jmp_buf on_error; int error; } png;

int check_width(png *decoder, int width)
{
    if (width < 0) {
        decoder->error = 2;
        longjmp(decoder->on_error, 1);
    }
    return width;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

void fetch(int kind, ...)
{
    va_list arguments;
    va_start(arguments, kind);
    if (kind == 1)
        *va_arg(arguments, char *) = 1;
    else
        *va_arg(arguments, int *) = 258;
    va_end(arguments);
}

int main(int argc, char **argv)
{
    return getopt(argc, argv, "v") == 'v' ? argv[0][0] : 2;
}
