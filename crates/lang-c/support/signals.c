/* A signal within one segment. A step changes after `period` steps, and a sine swings between `from` and `to`. */
struct signal_part {
    enum { SIGNAL_CONSTANT, SIGNAL_STEP, SIGNAL_RAMP, SIGNAL_SINE } shape;
    double from, to, period;
};

static double signal_at(struct signal_part part, long elapsed, long length)
{
    double share = part.shape == SIGNAL_STEP   ? elapsed >= part.period
                   : part.shape == SIGNAL_RAMP ? (length > 1 ? (double)elapsed / (double)(length - 1) : 0)
                   : part.shape == SIGNAL_SINE ? (1 - cos(6.283185307179586 * (double)elapsed / part.period)) / 2
                                               : 0;
    return share == 1 ? part.to : part.from + (part.to - part.from) * share;
}
