/* What a worker's stubs would take from headers. The unit's text is preprocessed already, so none can be included. */
#define NULL ((void *)0)
#define EOF (-1)
#define size_t __typeof__(sizeof 0)
#define malloc(size) __builtin_malloc(size)
#define calloc(count, size) __builtin_calloc(count, size)
#define realloc(block, size) __builtin_realloc(block, size)
#define free(block) __builtin_free(block)
#define temporary_stream_of cw_open_stream
#define LEAVE() cw_leave()
#define ASSERTION_FAILED() cw_reject()
int *__errno_location(void);
#define errno (*__errno_location())

/* What they take from the runtime. */
extern const char *cw_call_log;
extern int cw_errno;
int stub_log_call(const char *name), stub_log_open(const char *label, const volatile void *object, size_t size);
void stub_log_end(void), stub_log_close(void);
void stub_log_word(const char *label, const char *word);
void stub_log_int(const char *label, long long value);
void stub_log_unsigned(const char *label, unsigned long long value, unsigned base);
void stub_log_enum(const char *label, long long value, int count, ...);
void stub_log_float(const char *label, double value);
void stub_log_pointer(const char *label, size_t address);
void stub_log_handle(const char *label, const volatile void *handle);
void stub_log_bytes(const char *label, const volatile void *start, size_t size);
void stub_log_text(const char *label, const char *text, size_t most);
void stub_log_formatted(const char *format, unsigned long hidden, __builtin_va_list rest);
void stub_log_print(const char *stream, const void *text, size_t size);
void stub_log_print_text(const char *stream, const char *text);
void stub_log_print_character(const char *stream, int character);
void stub_log_print_formatted(const char *stream, const char *format, __builtin_va_list arguments);
void stub_memory_read(const char *device, unsigned long block, unsigned long offset, void *to, size_t size);
void stub_memory_write(const char *device, unsigned long block, unsigned long offset, const void *from, size_t size);
void stub_memory_erase(const char *device, unsigned long block);
