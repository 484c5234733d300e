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
