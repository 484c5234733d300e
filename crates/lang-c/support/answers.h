/* A stub gives its answers in turn, and then repeats the last. With none, it answers zero.
 * It gives the first answer `repeats_first` more times before it goes on. */
#define ANSWERS(type, most) struct { __typeof__(type) values[most]; size_t count, next, repeats_first; }
#define NEXT_ANSWER(answers) \
    (answers).values[(answers).repeats_first ? ((answers).repeats_first--, 0) \
                     : (answers).next + 1 < (answers).count ? (answers).next++ : (answers).next]
#define ANSWER(answers, ...) \
    do { \
        __typeof__((answers).values[0]) given_[] = {__VA_ARGS__}; \
        memcpy((answers).values, given_, sizeof given_); \
        (answers).count = sizeof given_ / sizeof given_[0]; \
        (answers).next = 0; \
    } while (0)
