/* Functions whose only effects lie behind pointers, or are stores of zero. */
struct totals { int done; };
struct owner { struct totals *totals; };
struct job { struct owner *owner; };
struct task { void *context; void (*on_done)(int); int retries; };
struct sink { unsigned char *bytes; };
struct timer { int ticks, period; };

void finish_job(const struct job *job) { job->owner->totals->done = 3; }
void finish_task(struct task *task) { ((struct totals *)task->context)->done = 5; }
void on_event(void *context) { struct totals *totals = context; totals->done = 7; }
void put(struct sink *sink, unsigned char value) { sink->bytes[1] = value; }

void default_handler(int status) { (void)status; }
void use_defaults(struct task *task) { task->on_done = default_handler; task->retries = 0; }

void timer_init(struct timer *timer) { timer->ticks = 0; timer->period = 10; }
int timer_is_due(struct timer *timer) { return timer->ticks == timer->period; }
void read_level(int *level) { *level = 0; }
