/* The margin by which a run keeps a property: above zero where it holds, and below where it does not. */

enum { MAX_NODES = 32, MAX_TIME = 100000 };
/* As in property/monitor.rs. */
enum { NODE_SAMPLED, NODE_NOT, NODE_AND, NODE_OR, NODE_ALWAYS, NODE_EVENTUALLY, NODE_PREMISE };

/* `future` is the margin that steps after the last are taken to have: the one that favours the property.
 * A window that lasts to the end has the number of steps, negated, as `to`. */
struct node {
    int kind, left, right, from, to, future;
};

static struct {
    u32 serial, verdict_site;
    const struct node *nodes;
    int node_count, steps;
    struct {
        u8 position;
        int length, elapsed;
    } times[MAX_TIME];
    double margins[MAX_NODES][MAX_TIME];
} scenario;

/* The site for failed assertions, while they count. */
static struct {
    u32 serial, site, line_site;
} assertions;

/* The bits of positive doubles are in the order of their values. */
static int record_margin(u32 site, int holds, double margin, u64 left, u64 right)
{
    return record(site, holds, bits_of(__builtin_fabs(margin)), left, right, 0);
}

/* Out of line, or the compiler may do this conversion on both paths. */
static __attribute__((noinline)) long wide_whole_part(long double value) { return (long)value; }

/* By way of a double where that is exact: the x87 has to switch its rounding mode, which can take half of a run's time. */
static long whole_part(long double value)
{
    double narrow = (double)value;
    return narrow == value ? (long)narrow : wide_whole_part(value);
}

/* Operands that are not numbers come as NaN. */
double cw_compare(unsigned site, int holds, int is_equality, long double left, long double right)
{
    long double gap = __builtin_fabsl(left - right);
    int is_whole = __builtin_fabsl(left) < 0x1p63 && __builtin_fabsl(right) < 0x1p63 && left == whole_part(left) &&
                   right == whole_part(right);
    u64 distance = gap < 0x1p43 ? (u64)((double)gap * 0x1p20) + 1 : (1ull << 63) + (bits_of((double)gap) >> 1);
    record(site, holds, distance, is_whole ? (u64)whole_part(left) : bits_of((double)left),
           is_whole ? (u64)whole_part(right) : bits_of((double)right), !is_whole);
    /* Equal operands are always equally near to differing, which must not hide other margins. */
    double margin = gap != gap || (gap == 0 && is_equality) ? 1 : gap < __DBL_MIN__ ? __DBL_MIN__ : (double)gap;
    return holds ? margin : -margin;
}

/* For assumptions and premises. */
double cw_observe(unsigned site, double margin)
{
    record_margin(site, margin > 0, margin, 0, 0);
    return margin;
}

void cw_verdict(unsigned site, double margin) { record_margin(site, margin < 0, margin, 0, 0); }

void cw_count_assertions(int count, unsigned site, unsigned line_site)
{
    assertions = (__typeof__(assertions)){count ? test.serial : 0, site, line_site};
}

void cw_failed(unsigned line)
{
    if (!test.running || assertions.serial != test.serial)
        cw_reject();
    record(assertions.site, 1, 1, 0, 0, 0);
    record(assertions.line_site, 1, 1, line, 0, 0);
    end_test(ENDING_RETURNED, CALLER, FRAME, FRAME);
}

void cw_start_scenario(const int *nodes, int node_count, unsigned verdict_site)
{
    scenario.serial = test.serial;
    scenario.verdict_site = verdict_site;
    scenario.nodes = (const struct node *)nodes;
    scenario.node_count = node_count;
    scenario.steps = 0;
}

void cw_sample(int node, double margin) { scenario.margins[node][scenario.steps] = margin; }

void cw_tick(int length, int elapsed)
{
    scenario.times[scenario.steps++] = (__typeof__(*scenario.times)){test.step, length, elapsed};
    SPEND(4 + scenario.node_count);
}

/* The greatest of `sign * in` in each window, times `sign`. The queue holds the steps that may yet be that. */
static void slide(const struct node *node, const double *in, double *out, double sign)
{
    static int queue[MAX_TIME];
    int head = 0, tail = 0, next = 0, is_open = node->to < 0;
    for (int at = 0; at < scenario.steps; at++) {
        int last = is_open ? -node->to - 1 : at + node->to;
        for (; next <= last && next < scenario.steps; queue[tail++] = next++)
            while (tail > head && sign * in[queue[tail - 1]] <= sign * in[next])
                tail--;
        while (head < tail && queue[head] < at + node->from)
            head++;
        double greatest = head < tail ? sign * in[queue[head]] : -__builtin_inf();
        out[at] = last >= scenario.steps && sign * node->future > 0 ? sign * __builtin_inf() : sign * greatest;
    }
}

static void evaluate(const struct node *node, double *out)
{
    const double *left = scenario.margins[node->left], *right = scenario.margins[node->right];
    if (node->kind == NODE_ALWAYS || node->kind == NODE_EVENTUALLY)
        return slide(node, left, out, node->kind == NODE_ALWAYS ? -1 : 1);
    for (int at = 0; node->kind != NODE_SAMPLED && at < scenario.steps; at++)
        out[at] = node->kind == NODE_NOT       ? -left[at]
                  : node->kind == NODE_PREMISE ? cw_observe((unsigned)node->from, left[at])
                  : (left[at] < right[at]) == (node->kind == NODE_AND) ? left[at]
                                                                       : right[at];
}

/* At the end of a test. The verdict is blamed on the step where the margin was least. */
static void judge_scenario(void)
{
    if (scenario.steps == 0 || scenario.node_count == 0)
        return;
    for (int index = 0; index < scenario.node_count; index++)
        evaluate(&scenario.nodes[index], scenario.margins[index]);
    const struct node *top = &scenario.nodes[scenario.node_count - 1];
    double margin = scenario.margins[scenario.node_count - 1][0];
    int worst = scenario.steps - 1;
    for (int at = 0; top->kind == NODE_ALWAYS && at < scenario.steps; at++)
        worst = scenario.margins[top->left][at] == margin ? at : worst;
    test.step = scenario.times[worst].position;
    record_margin(scenario.verdict_site, margin < 0, margin, (u64)scenario.times[worst].length,
                  (u64)scenario.times[worst].elapsed);
}
