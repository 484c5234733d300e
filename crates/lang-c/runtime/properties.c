/* The margin by which a run keeps a property: above zero where it holds, and below where it does not. */

enum { MAX_NODES = 32, MAX_TIME = 100000 };
/* As in property/monitor.rs. */
enum { NODE_SAMPLED, NODE_NOT, NODE_AND, NODE_OR, NODE_ALWAYS, NODE_EVENTUALLY, NODE_IMPLIES };

/* The margin of a window that the steps so far do not decide. One that they satisfy before its end has infinity. */
#define UNDECIDED __DBL_MAX__

struct node {
    int kind, left, right;
    /* A window's bounds. One that was given none has the number of steps, negated, as `to`. */
    int from, to;
    /* The sign of the margin that steps after the last are taken to have: the one that favours the property. */
    int future;
    int premise_site;
    /* Holds where the node could have gone either way, and fails where it was satisfied before its window's end. */
    int decided_site;
};

static struct {
    u32 serial, verdict_site, overdue_site;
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

/* The serial of the test, while a call that is judged runs. */
static u32 judged_call;

/* Tells a fault in a call that is judged from one in a property or an assumption. */
void cw_calling(unsigned site, int is_calling)
{
    counter(site)->operands[0] = (u64)is_calling;
    judged_call = is_calling ? test.serial : 0;
}

/* How `abort` or a trap ends a test. Elsewhere it says that an input is not allowed, but it keeps no property. */
static u32 ending_of_abort(void) { return judged_call == test.serial ? ENDING_FAULT + FAULT_CRASH : ENDING_REJECTED; }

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
    scenario.overdue_site = 0;
}

/* A scenario with an `eventually` that has no window calls this. Zero stands for no such site. */
void cw_watch_overdue(unsigned site) { scenario.overdue_site = site; }

void cw_sample(int node, double margin) { scenario.margins[node][scenario.steps] = margin; }

void cw_tick(int length, int elapsed)
{
    scenario.times[scenario.steps++] = (__typeof__(*scenario.times)){test.step, length, elapsed};
    SPEND(4 + scenario.node_count);
}

/* The greatest of `sign * in` in each window, times `sign`. The queue holds the steps that may yet be that.
 * A wait without a window may last as many steps as a whole scenario has, or half of them if one `is_impatient`. */
static void slide(const struct node *node, const double *in, double *out, double sign, int is_impatient)
{
    static int queue[MAX_TIME];
    int head = 0, tail = 0, next = 0;
    int must_fit = sign * node->future > 0;
    int to = node->to >= 0 ? node->to : must_fit && is_impatient ? -node->to / 2 : -node->to - 1;
    for (int at = 0; at < scenario.steps; at++) {
        int last = at + to;
        for (; next <= last && next < scenario.steps; queue[tail++] = next++)
            while (tail > head && sign * in[queue[tail - 1]] <= sign * in[next])
                tail--;
        while (head < tail && queue[head] < at + node->from)
            head++;
        double greatest = head < tail ? sign * in[queue[head]] : -UNDECIDED;
        if (must_fit && last >= scenario.steps)
            greatest = greatest > 0 && greatest != UNDECIDED ? __builtin_inf() : UNDECIDED;
        out[at] = sign * greatest;
    }
}

static void evaluate(const struct node *node, double *out, int is_impatient)
{
    const double *left = scenario.margins[node->left], *right = scenario.margins[node->right];
    if (node->kind == NODE_ALWAYS || node->kind == NODE_EVENTUALLY)
        return slide(node, left, out, node->kind == NODE_ALWAYS ? -1 : 1, is_impatient);
    for (int at = 0; node->kind != NODE_SAMPLED && at < scenario.steps; at++) {
        double first = node->kind == NODE_NOT || node->kind == NODE_IMPLIES ? -left[at] : left[at];
        out[at] = node->kind == NODE_NOT || (first < right[at]) == (node->kind == NODE_AND) ? first : right[at];
    }
}

/* Records what shows that a part of the property was put to the test. */
static void record_evidence(const struct node *node, const double *own)
{
    int is_implication = node->kind == NODE_IMPLIES, is_met_early = 0;
    if (!is_implication && node->kind != NODE_ALWAYS && node->kind != NODE_EVENTUALLY)
        return;
    const double *premise = scenario.margins[node->left], *margins = is_implication ? scenario.margins[node->right] : own;
    for (int at = 0; is_implication && at < scenario.steps; at++)
        cw_observe((unsigned)node->premise_site, premise[at]);
    for (int at = 0; at < scenario.steps; at++) {
        double margin = __builtin_fabs(margins[at]);
        if (is_implication && premise[at] < 0)
            continue;
        if (margin < UNDECIDED)
            return (void)record((u32)node->decided_site, 1, 1, 0, 0, 0);
        is_met_early |= margin > UNDECIDED;
    }
    if (is_met_early)
        record((u32)node->decided_site, 0, 1, 0, 0, 0);
}

/* At the end of a test. The verdict is blamed on the step where the margin was least. */
static void judge_scenario(void)
{
    if (scenario.steps == 0 || scenario.node_count == 0)
        return;
    if (scenario.overdue_site) {
        for (int index = 0; index < scenario.node_count; index++)
            evaluate(&scenario.nodes[index], scenario.margins[index], 1);
        record(scenario.overdue_site, scenario.margins[scenario.node_count - 1][0] < 0, 1, 0, 0, 0);
    }
    for (int index = 0; index < scenario.node_count; index++) {
        evaluate(&scenario.nodes[index], scenario.margins[index], 0);
        record_evidence(&scenario.nodes[index], scenario.margins[index]);
    }
    const struct node *top = &scenario.nodes[scenario.node_count - 1];
    double margin = scenario.margins[scenario.node_count - 1][0];
    int worst = scenario.steps - 1;
    for (int at = 0; top->kind == NODE_ALWAYS && at < scenario.steps; at++)
        worst = scenario.margins[top->left][at] == margin ? at : worst;
    test.step = scenario.times[worst].position;
    record_margin(scenario.verdict_site, margin < 0, margin, (u64)scenario.times[worst].length,
                  (u64)scenario.times[worst].elapsed);
}
