/* The unit reads this stream in the place of standard input. It is empty until a test feeds it. */
static FILE *stub_stdin;

static void feed_stdin(const char *text)
{
    if (stub_stdin)
        fclose(stub_stdin);
    stub_stdin = (FILE *)temporary_stream_of(text, __builtin_strlen(text));
}
