//! `gen` over its own earlier results, after the edits that people make.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Folder, Run, items, missed_goals, names};

const CHARGER: &str = include_str!("../../../../examples/charger.c");
const SUITE: &str = "out/test_unit.c";
const STORE: &str = "out/test_unit.cases.json";

/// A unit, with the results of a first run.
struct Project(Folder);

impl Project {
    fn new(source: &str, arguments: &[&str]) -> Self {
        let project = Self(Folder::with(&[("unit.c", source)]));
        project.generate(arguments).ok();
        project
    }

    fn generate(&self, arguments: &[&str]) -> Run {
        let runs: &[&str] = if arguments.contains(&"--runs") { &[] } else { &["--runs", "20000"] };
        self.0.search("gen", &[&["unit.c"], runs, arguments].concat())
    }

    #[track_caller]
    fn edit(&self, before: &str, after: &str) {
        self.0.edit("unit.c", before, after);
    }

    fn files(&self) -> [String; 2] {
        [SUITE, STORE].map(|name| self.0.read(name))
    }

    fn unit(&self) -> Value {
        self.0.report()["units"][0].clone()
    }

    /// Each test with its comment, in order.
    fn tests(&self) -> Vec<String> {
        let suite = self.0.read(SUITE);
        let tests = suite.split("\n/* unit.c:").skip(1);
        tests.map(|rest| rest.split_once("\n}\n").unwrap().0.to_string()).collect()
    }

    #[track_caller]
    fn still_has(&self, earlier: &[String]) {
        let mut now = self.tests();
        now.retain(|test| earlier.contains(test));
        assert!(!earlier.is_empty());
        assert_eq!(now, earlier);
    }

    #[track_caller]
    fn passes(&self) {
        self.0.build_and_run(&[SUITE]).ok();
    }

    /// What was said of each changed test.
    fn changes(&self) -> BTreeMap<String, String> {
        let change =
            |change: &Value| (change["test"].as_str().unwrap().into(), change["differences"].to_string());
        items(&self.unit()["behaviour_changes"]).iter().map(change).collect()
    }
}

fn of(function: &str, tests: &[String]) -> Vec<String> {
    tests.iter().filter(|test| test.contains(&format!("void test_{function}"))).cloned().collect()
}

/// The goals that are covered and the mutants that are killed.
fn achievements(unit: &Value) -> [Vec<&str>; 2] {
    ["goals", "mutants"].map(|list| names(&unit[list], |item| !item["test"].is_null()))
}

#[test]
fn a_second_run_changes_nothing_and_loses_nothing_however_short() {
    let source = format!("{CHARGER}int charger_share(int n, int k) {{ return n == 77123 ? n / k : 0; }}");
    let project = Project::new(&source, &[]);
    let files = project.files();
    let first = project.unit();
    assert_eq!(items(&first["findings"]).len(), 1);

    project.generate(&["--runs", "1", "--seed", "9"]).ok();

    let second = project.unit();
    assert_eq!(project.files(), files);
    assert_eq!(achievements(&second), achievements(&first));
    assert_eq!(second["findings"], first["findings"]);
    assert_eq!(second["kept_tests"], items(&first["tests"]).len());
}

#[test]
fn a_longer_run_adds_to_a_shorter_one() {
    let project = Project::new(CHARGER, &["--runs", "12"]);
    let tests = project.tests();
    assert_ne!(missed_goals(&project.unit()), [""; 0]);

    project.generate(&["--fail-under", "branch=100"]).ok();

    project.still_has(&tests);
    project.passes();
}

#[test]
fn tests_outlast_edits_that_keep_their_meaning() {
    let project = Project::new(CHARGER, &[]);
    let tests = project.tests();
    let start = CHARGER.find("void charger_init").unwrap();
    let end = CHARGER.find("charger_mode charger_step").unwrap();
    project.edit(&CHARGER[start..end], "int twice(int n) { return n > 9 ? 0 : n + 1; }\n\n\n");
    project.0.write("unit.c", project.0.read("unit.c") + &CHARGER[start..end]);
    project.edit("CHARGER_IDLE, ", "CHARGER_IDLE, CHARGER_TRICKLE, ");
    project.edit("    charger_mode mode;", "    long serial;\n    charger_mode mode;");
    project.edit(
        "#define FULL_MV 4200",
        "#define FRAME_BYTES 3\nvoid hal_blink(void);\n#define FULL_MV (4000 + 200)",
    );
    project.edit("len != 3", "len != FRAME_BYTES");
    project.edit("milliamps", "limit");
    project.edit("int millivolts", "long millivolts");

    let run = project.generate(&[]).ok();

    assert!(!run.stderr.contains("because"), "{}", run.stderr);
    project.still_has(&tests);
    assert_ne!(of("twice", &project.tests()), [""; 0]);
    assert_eq!(missed_goals(&project.unit()), [""; 0]);
    project.passes();
}

#[test]
fn a_named_constant_with_a_new_value_is_a_change_of_behaviour() {
    let project =
        Project::new("#define LIMIT 500\nint over(int n) { if (n == LIMIT) return 1; return 0; }", &[]);
    let suite = project.0.read(SUITE);
    project.edit("500", "7000");

    project.generate(&["--runs", "1"]).fails_gate("LIMIT was 500, and is now 7000");
    project.generate(&["--runs", "1", "--accept"]).ok();

    assert_eq!(project.0.read(SUITE), suite);
    project.generate(&["--runs", "1"]).ok();
    assert_eq!(missed_goals(&project.unit()), [""; 0]);
}

#[test]
fn a_change_of_behaviour_is_told_and_rewritten_only_when_accepted() {
    let project = Project::new(CHARGER, &[]);
    let files = project.files();
    let tests = project.tests();
    project.edit("return -1;", "return -2;");
    let failing = project.0.build_and_run(&[SUITE]).stdout;
    let mut failing: Vec<&str> = failing.lines().filter_map(|line| line.strip_prefix("FAIL ")).collect();
    failing.sort();

    let run = project.generate(&["--force"]);

    assert_eq!(run.status, Some(1), "{}", run.stderr);
    assert!(run.stdout.contains("expected -1, got -2") && run.stdout.contains("--accept"), "{}", run.stdout);
    assert_eq!(project.changes().into_keys().collect::<Vec<_>>(), failing);
    assert_eq!(project.files(), files);

    project.generate(&["--accept"]).ok();

    assert_eq!(project.unit()["behaviour_changes"][0]["accepted"], true);
    let rewritten = |test: &String| test.replace("(-1, ", "(-2, ").replace("minus_1", "minus_2");
    project.still_has(&tests.iter().map(rewritten).collect::<Vec<_>>());
    project.passes();
}

#[test]
fn a_crash_a_hang_and_a_lost_effect_are_changes_of_behaviour() {
    let source = "#include <assert.h>
        void feed_watchdog(void);
        int total;
        int crashes(int n) { return 1; }
        int hangs(unsigned n) { return 2; }
        int asserts(int n) { return 3; }
        void feeds(void) { feed_watchdog(); }
        void counts(void) { total = 4; }";
    let project = Project::new(source, &["--criteria", "branch"]);
    project.edit("return 1;", "return 1 / n;");
    project.edit("return 2;", "for (volatile int i = 0; i == 0; n++) {} return 2;");
    project.edit("return 3;", "assert(n > 0); return 3;");
    project.edit("{ feed_watchdog(); }", "{}");
    project.edit("total = 4;", "");

    assert_eq!(project.generate(&["--criteria", "branch"]).status, Some(1));

    let told: Vec<String> = project.changes().into_values().collect();
    let expected = ["assertion", "expected 4, got 0", "division by zero", "expected feed_watchdog", "hang"];
    assert!(
        told.len() == 5 && told.iter().zip(expected).all(|(told, cause)| told.contains(cause)),
        "{told:?}"
    );
}

#[test]
fn tests_that_no_longer_fit_go_with_a_note() {
    let source = "struct box { int width; };
        int gone(int n) { return n > 3; }
        int swapped(int low, int high) { return low > high; }
        int longer(int n) { return n > 5; }
        int bounded(int n) { return n > 500; }
        int wide(const struct box *box) { return box->width > 7; }
        int stays(int n) { return n > 9; }";
    let project = Project::new(source, &[]);
    let tests = project.tests();
    project.edit("int gone(int n) { return n > 3; }", "");
    project.edit("int low, int high", "int high, int low");
    project.edit("longer(int n)", "longer(int m, int n)");
    project.edit("n > 5;", "n > 5 && m;");
    project.edit("width", "breadth");
    project.0.write("casewright.toml", "version = 1\n[functions.bounded.parameters.n]\nrange = [0, 99]\n");

    let stderr = project.generate(&[]).ok().stderr;

    for note in
        ["`gone` is gone", "`swapped` has other", "`longer` has other", "out of range", "no longer compiles"]
    {
        assert!(stderr.contains(note), "no `{note}` in:\n{stderr}");
    }
    project.still_has(&of("stays", &tests));
    assert_eq!(missed_goals(&project.unit()), [""; 0]);
    project.passes();
}

#[test]
fn a_narrower_run_keeps_and_checks_the_other_tests() {
    let source = "#define MOST 40
        static int hidden(int n) { if (n > 3) return 1; return 0; }
        int first(int n) { if (n > 5) return hidden(9); return 7; }
        int second(int n)
        {
            if (n > MOST) return 1;
            return 0;
        }\n";
    let project = Project::new(source, &["--criteria", "branch"]);
    let files = project.files();
    let tests = project.tests();
    project.0.git(&["init", "-q"]);
    project.0.git(&["add", "unit.c"]);
    project.0.git(&["commit", "-qm", "Start"]);

    project.generate(&["--criteria", "branch", "--in-diff", "HEAD"]).ok();
    assert_eq!((project.files(), &project.unit()["runs"]), (files, &Value::from(0)));

    project.edit("return 7;", "return n == -31 ? 8 : 7;");
    project.0.git(&["commit", "-qam", "Add a case"]);
    project.edit("return 1;\n", "return 1;\n if (n == -77) return 2;\n");
    for narrowing in [["--in-diff", "HEAD"], ["--function", "second"]] {
        project.generate(&[&["--criteria", "branch"], &narrowing[..]].concat()).ok();
        project.still_has(&tests);
        assert_eq!(missed_goals(&project.unit()), ["n == -31 is true"]);
    }

    project.edit("n > 3) return 1", "n > 3) return 6");
    assert_eq!(project.generate(&["--function", "second"]).status, Some(1));
    project.generate(&["--in-diff", "no-such-revision"]).refused("no-such-revision");
}

#[test]
fn a_damaged_or_newer_store_is_refused_and_left_alone() {
    let project = Project::new("int sign(int n) { return n < 0 ? -1 : 1; }", &["--criteria", "branch"]);
    let [suite, store] = project.files();
    let spoilt = [
        (store[..store.len() / 2].to_string(), "is damaged: EOF"),
        (store.replace("\"store_version\": 2", "\"store_version\": 3, \"novelty\": 1"), "is of version 3"),
        (store.replace("CHECK_INT(-1", "CHECK_INT(-3"), "does not match its checksum"),
        (format!("<<<<<<< HEAD\n{store}"), "merge conflict"),
    ];
    for (text, cause) in spoilt {
        project.0.write(STORE, &text);
        project.generate(&["--force", "--accept"]).refused(cause);
        assert_eq!(project.files(), [suite.clone(), text]);
    }

    project.generate(&["--criteria", "branch", "--fresh"]).ok();
    assert_eq!(project.files(), [suite.clone(), store.clone()]);

    // As an editor on Windows saves it. The suite can be made from the store alone.
    let saved = format!("\u{feff}{}", store.replace('\n', "\r\n"));
    project.0.write(STORE, &saved);
    std::fs::remove_file(project.0.path(SUITE)).unwrap();
    project.generate(&["--criteria", "branch", "--runs", "1"]).ok();
    assert_eq!(project.files(), [suite.clone(), saved]);

    // The first release wrote no store.
    std::fs::remove_file(project.0.path(STORE)).unwrap();
    project.generate(&["--criteria", "branch"]).ok();
    assert_eq!(project.files(), [suite, store]);
}

#[test]
fn every_kind_of_input_comes_back_from_the_store() {
    let source = "#include <stdint.h>
        #include <stdlib.h>
        #define STATUS (*(volatile uint32_t *)0x40001000)
        struct node { int key; struct { unsigned flag : 1; }; union { float ratio; char tag[2]; } as; };
        typedef struct { int count; } pool;
        extern int mode;
        int sense(int *level);
        pool *pool_new(void) { return calloc(1, sizeof(pool)); }
        void pool_free(pool *p) { free(p); }
        int pool_add(pool *p) { if (++p->count > 4) return -1; return 0; }
        int nodes(const struct node *n, size_t count) { return count > 1 && n[1].flag && n[0].as.ratio > 2.5f; }
        int span(const uint8_t *begin, const uint8_t *end) { return end - begin > 1 && begin[1] == 0xF0; }
        int word(const char *text, uint64_t wide) { return text[0] == '\"' && wide > 0xF000000000000000u; }
        int visit(int (*callback)(int), double x) { return x != x || callback(1) == 3; }
        void quit(int code) { if (code == 7) exit(code); }
        int board(void) { int level = 0; return sense(&level) == 2 && level == 9 && mode == 3 && STATUS == 5; }";
    let project = Project::new(source, &["--criteria", "branch", "--runs", "40000"]);
    let files = project.files();
    let first = project.unit();
    for kind in [
        "members",
        "anonymous",
        "items",
        "result",
        "end",
        "hex",
        "text",
        "float",
        "address",
        "script",
        "times",
    ] {
        assert!(files[1].contains(kind), "no `{kind}` in:\n{}", files[1]);
    }

    project.generate(&["--criteria", "branch", "--runs", "1"]).ok();

    assert_eq!(project.files(), files);
    assert_eq!(achievements(&project.unit()), achievements(&first));

    project.generate(&["--criteria", "branch", "--runs", "1", "--framework", "cmocka"]).ok();

    assert!(project.0.read(SUITE).contains("fail_msg"));
    assert_eq!(project.0.read(STORE), files[1]);
    project.0.build_and_run(&[SUITE, "-lcmocka"]).ok();
}

#[test]
fn an_accepted_test_follows_a_call_that_no_longer_ends_the_program() {
    let source = "#include <stdlib.h>\nint quit(int code) { if (code == 7) exit(code); return 1; }";
    let project = Project::new(source, &["--criteria", "branch"]);
    project.edit("exit(code);", "return 2; if (code == 9) exit(code);");

    project.generate(&["--criteria", "branch", "--accept", "--runs", "1"]).ok();

    assert_eq!(project.changes().len(), 1);
    assert!(project.0.read(SUITE).contains("CHECK_INT(2, quit(7));"));
    project.passes();
}

#[test]
fn the_build_line_holds_no_absolute_path() {
    let folder = Folder::with(&[
        ("code/unit.c", "#include <one.h>\nint one(void) { return ONE; }"),
        ("code/include/one.h", "#define ONE 1"),
    ]);
    for (output, label, place) in
        [("code/tests", "Build: ", "code"), ("beside", "Build in this folder: ", "beside")]
    {
        let [output, include] = [output, "code/include"].map(|name| folder.path(name).display().to_string());
        let arguments = [
            "gen",
            "unit.c",
            "--runs",
            "50",
            "-j",
            "1",
            "--criteria",
            "branch",
            "-o",
            &output,
            "--",
            "-I",
            &include,
        ];
        let mut generate = folder.command(env!("CARGO_BIN_EXE_casewright"), &arguments);
        Run::from(generate.current_dir(folder.path("code")).output().unwrap()).ok();

        let suite = folder.read(&format!("{output}/test_unit.c"));
        let line = suite.split_once(label).unwrap().1.split_once(" */").unwrap().0;
        assert!(!line.contains(" /") && !line.contains("-I/"), "{line}");
        folder.run("sh", &["-c", &format!("cd {place} && {line} && ./a.out")]).ok();
    }
}

#[test]
fn a_file_that_is_not_searched_keeps_its_suite_and_its_checks() {
    let project = Project(Folder::with(&[
        ("unit.c", "int one(int n) { return n > 3 ? 1 : 0; }\nint two(int n) { return n > 4 ? 2 : 0; }\n"),
        ("other.c", "int three(int n) { return n > 5 ? 3 : 0; }\n"),
        ("elsewhere/unit.c", "int four(int n) { return n > 6 ? 4 : 0; }\n"),
    ]));
    let both = ["other.c", "--criteria", "branch", "--runs", "500"];
    project.generate(&both).ok();
    let files = project.files();
    project.0.search("gen", &["elsewhere/unit.c"]).ok();
    project.0.holds("out/test_elsewhere_unit.c", "four(");
    assert_eq!(project.files(), files);

    project.edit("? 1 :", "? 7 :");
    assert_eq!(project.generate(&[&both[..], &["--function", "three"]].concat()).status, Some(1));
    assert_eq!(project.changes().len(), 1);

    // As the first release left it, with no store.
    std::fs::remove_file(project.0.path(STORE)).unwrap();
    project.0.git(&["init"]);
    project.0.git(&["add", "unit.c"]);
    project.0.git(&["commit", "-m", "first"]);
    project.edit("? 7 :", "? 8 :");
    project.generate(&["--in-diff", "HEAD", "--criteria", "branch", "--runs", "500", "--accept"]).ok();
    assert_eq!(of("two", &project.tests()).len(), 2);
}

#[test]
fn a_run_that_measures_nothing_leaves_no_score_to_pass_on() {
    let project = Project::new("int one(int n) { return n > 3 ? 1 : 0; }\n", &["--runs", "500"]);
    project.0.write("other.c", "int two(void) { return 2; }\n");
    assert_eq!(
        project.generate(&["other.c", "--function", "typo", "--fresh", "--fail-under", "1"]).status,
        Some(1)
    );
    ["unit.c", "other.c"].iter().for_each(|file| project.0.write(file, "int broken("));
    assert_eq!(project.generate(&["other.c"]).status, Some(2));
    let report = project.0.run(env!("CARGO_BIN_EXE_casewright"), &["report", "out", "--fail-under", "1"]);
    assert_eq!(report.status, Some(1), "{}", report.stderr);
}
