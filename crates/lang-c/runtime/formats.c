/* Wrappers around printf and its kin. They check the room for the text, and spend fuel on its padding. */

/* A wider field would keep the library busy for milliseconds or more, where no probe can stop it. */
enum { MAX_FIELD_WIDTH = 1 << 16 };

int __real_vsnprintf(char *, size_t, const char *, va_list), __real_vfprintf(FILE *, const char *, va_list);

/* Reads a width or a precision, which is a number or an argument. */
static long number_in_format(const char **format, va_list *arguments)
{
    long number = 0;
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = number < INT_MAX ? number * 10 + (**format - '0') : number;
    return number;
}

static void spend_on_padding(const char *format, va_list given)
{
    va_list arguments;
    va_copy(arguments, given);
    while (test.running && (format = __real_strchr(format, '%'))) {
        format += 1 + strspn(format + 1, "-+ #0'");
        long width = labs(number_in_format(&format, &arguments)), precision = 0;
        if (*format == '.')
            format++, precision = number_in_format(&format, &arguments);
        int is_long_double = *format == 'L';
        format += strspn(format, "hlLqjzt");
        char kind = *format++;
        if (!kind || kind == '$')
            break;
        if (__real_strchr("aAeEfFgG", kind))
            is_long_double ? (void)va_arg(arguments, long double) : (void)va_arg(arguments, double);
        else if (kind != '%' && kind != 'm')
            (void)va_arg(arguments, long);
        /* The precision of a string only cuts it. */
        width = kind != 's' && precision > width ? precision : width;
        if (width > MAX_FIELD_WIDTH)
            abandon();
        test.fuel -= 20 + width / 2;
    }
    va_end(arguments);
}

static int format_into(char *to, size_t size, const char *format, va_list arguments, uintptr_t place)
{
    if (!test.running)
        return __real_vsnprintf(to, size < INT_MAX ? size : INT_MAX, format, arguments);
    va_list copy;
    spend_on_padding(format, arguments);
    va_copy(copy, arguments);
    size_t needed = (size_t)__real_vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    check_range(to, needed < size ? needed : size, place);
    test.fuel -= 100;
    return __real_vsnprintf(to, needed < size ? needed : size, format, arguments);
}

int __wrap_vsnprintf(char *to, size_t size, const char *format, va_list arguments)
{
    return format_into(to, size, format, arguments, CALLER);
}

int __wrap_vsprintf(char *to, const char *format, va_list arguments)
{
    return format_into(to, SIZE_MAX, format, arguments, CALLER);
}

int __wrap_vfprintf(FILE *stream, const char *format, va_list arguments)
{
    spend_on_padding(format, arguments);
    return __real_vfprintf(stream, format, arguments);
}

int __wrap_vprintf(const char *format, va_list arguments)
{
    return __wrap_vfprintf(stdout, format, arguments);
}

#define WRAP_FORMAT(name, parameters, call) \
    int __wrap_##name parameters \
    { \
        va_list arguments; \
        va_start(arguments, format); \
        int written = call; \
        va_end(arguments); \
        return written; \
    }
WRAP_FORMAT(sprintf, (char *to, const char *format, ...), format_into(to, SIZE_MAX, format, arguments, CALLER))
WRAP_FORMAT(snprintf, (char *to, size_t size, const char *format, ...), format_into(to, size, format, arguments, CALLER))
WRAP_FORMAT(printf, (const char *format, ...), __wrap_vfprintf(stdout, format, arguments))
WRAP_FORMAT(fprintf, (FILE *stream, const char *format, ...), __wrap_vfprintf(stream, format, arguments))
