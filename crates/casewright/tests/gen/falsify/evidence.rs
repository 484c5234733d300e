//! `falsify` passes only what it has put to the test, and blames the right step.

use super::{falsify, is_broken, result};
use crate::support::{Folder, Run};
use crate::worst::interrupted;

fn over_steps(folder: &Folder, steps: &str, property: &str, more: &[&str]) -> Run {
    falsify(folder, "tick", &[&["--steps", steps, "--runs", "3000", "--property", property], more].concat())
}

#[test]
fn old_is_the_step_before_for_inputs_and_results() {
    let source = "int tick(unsigned char level) { static int last; int rose = level > last; last = level; return rose; }";
    let folder = Folder::with(&[("unit.c", source)]);
    over_steps(&folder, "10", "result == (level > old(level))", &[]).ok();
    let text = is_broken(over_steps(&folder, "10", "old(result) implies !result", &[]));
    assert!(text.contains("at step 2."), "{text}");
    is_broken(folder.build_and_run(&["out/violation_tick.c"]));
    is_broken(over_steps(&folder, "10", "level < old(level) implies result", &[]));
}

#[test]
fn a_wait_without_a_window_is_not_broken_by_the_end_of_the_run() {
    let source = "int busy, served; static int jobs;
        void tick(_Bool start) { if (busy) busy--; else if (start) { busy = 3; jobs++; } served = !busy && jobs < LIMIT; }";
    let folder = Folder::with(&[("unit.c", source)]);
    let with = |limit| over_steps(&folder, "30", "start implies eventually served", &["--", limit]);
    assert!(!with("-DLIMIT=99").ok().stderr.contains("warning"));
    assert!(with("-DLIMIT=2").ok().stderr.contains("may never end"));
    is_broken(with("-DLIMIT=1"));
    is_broken(folder.build_and_run(&["-DLIMIT=1", "out/violation_tick.c"]));
    folder.build_and_run(&["-DLIMIT=99", "out/violation_tick.c"]).ok();
}

#[test]
fn a_window_that_no_run_fills_is_no_success() {
    let folder = Folder::with(&[("unit.c", "int now, done; void tick(_Bool go) { (void)go; now++; }")]);
    over_steps(&folder, "12", "go implies eventually[0,12] done", &[]).refused("--steps 13");
    over_steps(&folder, "12", "now == 10 implies eventually[0,5] done", &[]).refused("never judged");
    over_steps(&folder, "12", "eventually[0,8] done", &["--assume", "now < 4"]).refused("never judged");
}

#[test]
fn the_step_that_went_wrong_is_shown() {
    let folder = Folder::with(&[(
        "unit.c",
        "int tick(_Bool held) { static int now; (void)held; return ++now != 2; }",
    )]);
    let text = is_broken(over_steps(&folder, "12", "(always[0,5] held) implies always[0,5] result", &[]));
    assert!(text.contains("at step 2.") && text.contains("result = 0"), "{text}");
    assert_eq!(result(&folder)["violation"]["known_after"], 6);
    assert_eq!(folder.read("out/violation_tick.csv").lines().count(), 7);
}

#[test]
fn a_fault_within_the_contracts_is_a_violation() {
    let source = "int sensor(void);
        int ratio(int by) { return 1000 / by; }
        int scaled(int raw) { return ratio((raw & 1023) - 700) * 0; }
        int measured(void) { return ratio((sensor() & 255) - 9) * 0; }
        int spin(unsigned char n) { volatile unsigned char i = 0; while (n == 77 && i != n) i += 2; return 0; }
        int count(unsigned n) { volatile unsigned i = 0; while (i < n) i++; return 0; }
        static char log_[4]; static int used;
        int tick(_Bool add) { if (add) log_[used++] = 1; return 0; }";
    let folder = Folder::with(&[("unit.c", source)]);
    let with = |function| falsify(&folder, function, &["--property", "result == 0", "--runs", "3000"]);
    assert!(is_broken(with("scaled")).contains("division by zero at unit.c:2"));
    is_broken(with("measured"));
    assert!(is_broken(with("spin")).contains("(hang"));
    with("count").ok();
    let text = is_broken(over_steps(&folder, "20", "result == 0", &[]));
    assert!(text.contains("out-of-bounds access at unit.c:8) is caused at step 5."), "{text}");
    let sanitized = ["-fsanitize=undefined", "-fno-sanitize-recover=all", "out/violation_tick.c"];
    assert_ne!(folder.build_and_run(&sanitized).status, Some(0));
}

#[test]
fn an_abort_is_a_violation_and_an_exit_is_named() {
    let folder =
        Folder::with(&[("unit.c", "#include <stdlib.h>\nint f(int a) { if (a == 41) STOP; return 0; }")]);
    let with = |stop| falsify(&folder, "f", &["--property", "result == 0", "--runs", "2000", "--", stop]);
    assert!(is_broken(with("-DSTOP=abort()")).contains("a = 41"));
    is_broken(with("-DSTOP=__builtin_trap()"));
    assert!(with("-DSTOP=exit(1)").ok().stderr.contains("never returned"));
}

#[test]
fn a_fault_in_the_property_is_not_blamed_on_the_code() {
    let folder = Folder::with(&[("unit.c", "int same(unsigned char a) { return a; }")]);
    let run = falsify(&folder, "same", &["--property", "255 / result > 0", "--runs", "2000"]).ok();
    assert!(run.stderr.contains("could not be judged"), "{}", run.stderr);
}

#[test]
fn what_selects_no_input_or_reaches_no_assertion_is_refused() {
    let source =
        "#include <assert.h>\nint same(unsigned char a) { return a; }\nvoid other(int a) { assert(a != 3); }";
    let folder = Folder::with(&[("unit.c", source)]);
    let with = |function, claim: &[&str]| falsify(&folder, function, &[&["--runs", "2000"], claim].concat());
    with("same", &["--property", "a == 300 implies result == 0"]).refused("never held");
    with("same", &["--asserts"]).refused("no assertions");
    assert!(with("other", &["--property", "a != 3"]).ok().stderr.contains("failed an assertion (line 3)"));
}

#[test]
fn a_bare_negation_leads_the_search() {
    let folder = Folder::with(&[("unit.c", "long gap(int a) { return a * 3L - 370371; }")]);
    assert!(
        is_broken(falsify(&folder, "gap", &["--property", "!result implies a < 0"])).contains("a = 123457")
    );
    is_broken(folder.build_and_run(&["out/violation_gap.c"]));
}

#[test]
fn a_global_that_only_gets_a_default_is_an_input() {
    let source = "int speed, gear; void drive_init(void) { speed = 5; gear = 0; }
        void shift(void) { gear = gear < 3 ? gear + 1 : 3; }
        int warns(void) { return speed == 88 || gear > 3; }";
    let folder = Folder::with(&[("unit.c", source)]);
    is_broken(falsify(&folder, "warns", &["--property", "!result", "--runs", "5000"]));
    assert!(folder.read("out/violation_warns.c").contains("speed = 88;"));
    falsify(&folder, "warns", &["--property", "result implies speed == 88", "--runs", "5000"]).ok();
}

#[test]
fn every_input_of_a_step_is_varied_or_named() {
    let source = "struct pins { unsigned char door; float volts; };
        #define STATUS (*(volatile unsigned char *)0x40001000)
        unsigned char mode; int limit = 7;
        unsigned char read_key(void); void read_adc(unsigned char *value); void beep(void);
        int tick(const struct pins *in) {
            unsigned char adc; read_adc(&adc); beep();
            return in->door == 1 && mode == 2 && read_key() == 3 && adc == 4 && STATUS == 5 && in->volts < limit;
        }";
    let folder = Folder::with(&[("unit.c", source)]);
    let text = is_broken(falsify(&folder, "tick", &["--steps", "5", "--property", "!result"]));
    for input in ["in->door = 1", "mode = 2", "read_key = 3", "read_adc.value = 4", "STATUS = 5"] {
        assert!(text.contains(input), "{text}");
    }
    is_broken(folder.build_and_run(&["out/violation_tick.c"]));
    over_steps(&folder, "5", "result < 2", &[]).refused("`in->volts` stayed zero");
    folder.write("casewright.toml", "[functions.tick.signals]\n\"in->volts\" = [0.0, 9.0]");
    assert!(over_steps(&folder, "5", "result < 2", &[]).ok().stderr.contains("not varied: `limit`"));
    folder.write("casewright.toml", "[functions.tick.signals]\nbeep = [0, 1]");
    over_steps(&folder, "5", "result < 2", &[]).refused("it returns no number");
}

#[test]
fn a_member_that_the_code_leaves_to_its_callers_is_an_input() {
    let source = "#include \"unit.h\"
        void lamp_init(lamp *l) { l->button = 0; l->period = 4; l->phase = 0; }
        int tick(lamp *l) { l->phase = (l->phase + 1) % l->period; return l->button == 6; }";
    let header = "typedef struct { unsigned char button; int period, phase; } lamp;";
    let folder = Folder::with(&[("unit.c", source), ("unit.h", header)]);
    for scenario in [&[][..], &["--steps", "9", "--init", "lamp_init"]] {
        let with = |property| {
            falsify(&folder, "tick", &[&["--runs", "3000", "--property", property], scenario].concat())
        };
        is_broken(with("!result"));
        assert!(with("l->phase < 4").ok().stderr.contains("period`"));
    }
}

#[test]
fn a_callback_is_a_signal_and_a_bit_field_has_an_old_value() {
    let source = "typedef struct { int (*pin)(void); unsigned count : 3; char seen[2]; } key;
        void key_init(key *k, int (*pin)(void)) { k->pin = pin; }
        void tick(key *k) { if (k->pin() == 1) k->count++; }";
    let folder = Folder::with(&[("unit.c", source)]);
    let with = |property| over_steps(&folder, "20", property, &["--init", "key_init"]);
    let text = is_broken(with("k->count >= old(k->count)"));
    assert!(text.contains("at step 8."), "{text}");
    is_broken(folder.build_and_run(&["out/violation_tick.c"]));
    with("old(k->seen)[0] == 0").refused("whole array");
}

#[test]
fn main_can_be_the_step() {
    let folder = Folder::with(&[(
        "unit.c",
        "int pressed, runs; int main(void) { runs += pressed == 9; return runs; }",
    )]);
    let text = is_broken(falsify(&folder, "main", &["--steps", "9", "--property", "result < 3"]));
    assert!(text.contains("at step 3."), "{text}");
    is_broken(folder.build_and_run(&["out/violation_main.c"]));
}

#[test]
fn an_interrupted_search_gives_no_verdict() {
    let folder = Folder::with(&[("unit.c", "int f(int a) { return a & 1; }")]);
    let run = interrupted(&folder, &["falsify", "--property", "result < 2"]);
    assert_eq!(run.status, Some(130), "{}", run.stdout);
    assert!(run.stdout.contains("no verdict") && !run.stdout.contains("No violation"), "{}", run.stdout);
}
