/* The helpers of reproducers and of the tests that `falsify` writes, as sections that write/template.rs reads. */

//: strict_strings
/* Without this, ASan lets a string lack its end as long as a comparison stops before that. */
const char *__asan_default_options(void) { return "strict_string_checks=1"; }

//: show
#define CW_SHOW(x) printf(" %.17g", (double)__builtin_choose_expr(__builtin_classify_type(x) == 5, !!(x), (x)))

//: window
static int $NAME(long now)
{
    long step;
    for (step = $FIRST; step <= $LAST; step++)
        if ($DECIDES)
            return $IF_DECIDED;
    return $OTHERWISE;
}
