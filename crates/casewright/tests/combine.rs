//! `casewright combine`, run as users run it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use calamine::{Data, Reader, Xlsx};
use serde_json::{Value, json};

const BROWSERS: &str = include_str!("../../../examples/combine/browsers.pict");
const SMALL: &str =
    "OS: Linux, Windows | Win\nDisk: ssd, hdd\nSize: 1, 2\nIF [OS] = \"Linux\" THEN [Size] = 1;\n";
const AWKWARD: &str = "Text: =1+1, 007, C:\\data, \"quoted\", <b>*x*</b>\n";

struct Folder(tempfile::TempDir);

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    /// Holds `model` in the file `m`.
    fn with_model(model: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("m", model);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_casewright"));
        command.arg("combine").args(arguments.split(' ')).current_dir(self.0.path()).env("LC_ALL", "C");
        command
    }

    fn run(&self, arguments: &str) -> Run {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn stdout(&self, arguments: &str) -> String {
        let run = self.run(arguments);
        assert_eq!(run.status, 0, "{arguments}: {}", run.stderr);
        run.stdout
    }

    #[track_caller]
    fn assert_refused(&self, arguments: &str, part: &str) {
        let run = self.run(arguments);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{arguments}: {}", run.stderr);
        assert!(run.stderr.contains(part), "{part} in:\n{}", run.stderr);
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(arguments).stdout).unwrap()
    }
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn uniform(parameters: usize, values: &str) -> String {
    (0..parameters).map(|index| format!("P{index}: {values}\n")).collect()
}

/// More parameters than values, which must all differ where `condition` holds: hard for any SAT solver.
fn pigeonholes(condition: &str) -> String {
    let values: Vec<String> = (1..20).map(|value| value.to_string()).collect();
    let mut model = format!("Mode: on, off\n{}", uniform(20, &values.join(", ")));
    for second in 1..20 {
        for first in 0..second {
            model.push_str(&format!("IF {condition} THEN [P{first}] <> [P{second}];\n"));
        }
    }
    model
}

fn interrupt(child: &Child) {
    let pid = rustix::process::Pid::from_child(child);
    rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
}

#[test]
fn the_examples_give_tables_that_pass_the_check() {
    let examples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/combine")).unwrap();
    let models: Vec<Vec<u8>> = examples.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
    assert_eq!(models.len(), 3);
    for model in models {
        let folder = Folder::with_model(model);
        let run = folder.run("m -o rows.tsv");
        assert_eq!((run.status, run.stderr.lines().count()), (0, 1), "{}", run.stderr);
        assert!(folder.stdout("m --check rows.tsv").contains("(100.0%)"));
    }
}

#[test]
fn the_manual_shows_what_the_first_example_prints() {
    let run = Folder::with_model(BROWSERS).run("m");
    let manual = include_str!("../../../docs/combine.md");
    assert!(manual.contains(BROWSERS) && manual.contains(&run.stderr), "{}", run.stderr);
    assert!(run.stdout.lines().take(4).all(|line| manual.contains(line)), "{}", run.stdout);
}

#[test]
fn the_table_depends_on_the_seed_but_not_on_the_threads() {
    let folder = Folder::with_model(uniform(7, "a, b, c"));
    let table = folder.stdout("m -j 1");
    assert_eq!(folder.stdout("m -j 5"), table);
    assert_ne!(folder.stdout("m --seed 1"), table);
}

#[test]
fn pict_flags_equal_our_own() {
    let folder = Folder::with_model("A: 1; 2/two; !3\na: x; y\nB: p; q\nC: 1; 2\n");
    let own = folder
        .stdout("m -t 3 --separator ; --alias-separator / --negative-prefix ! --case-sensitive --seed 7");
    assert!(own.contains("two") && own.contains("!3"));
    for flags in [
        "m /o:3 /d:; /a:/ /n:! /c /r:7",
        "m -O:3.5 -D:; -A:/ -N:! -C -R:7",
        "m -o:3 -c /d:; -r:7 -a:/ /n:! /f:text",
    ] {
        assert_eq!(folder.stdout(flags), own, "{flags}");
    }
    let statistics = folder.stdout("m /d:; /c /o:max /s");
    assert!(
        statistics.starts_with("Combinations:   24\nGenerated tests:24\nGeneration time:0:00:"),
        "{statistics}"
    );
    assert!(folder.run("m /c /r").stderr.starts_with("Used seed: "));
}

#[test]
fn wrong_calls_are_refused() {
    let folder = Folder::with_model(SMALL);
    for (arguments, part) in [
        ("absent", "cannot read absent"),
        ("m /o:0", "from 1 to 6"),
        ("m -t 4", "more than the number of parameters, which is 3"),
        ("m /o:2 -t 2", "given twice"),
        ("m /q", "no such flag"),
        ("m /d:ab", "one character"),
        ("m m", "one model"),
        ("m -o ./m", "overwrite"),
        ("m --relation OS,Dsik@2", "did you mean `Disk`?"),
        ("m --check m --format xlsx", "--check prints"),
    ] {
        folder.assert_refused(arguments, part);
    }
}

#[test]
fn a_relation_raises_the_strength_of_its_group() {
    let folder = Folder::with_model(uniform(6, "a, b"));
    assert_eq!(folder.stdout("m --relation P0,P2,P3,P5").lines().count(), 1 + 16);
    assert_eq!(folder.stdout("m --relation P0,P2,P3,P5@3").lines().count(), 1 + 8);
}

#[test]
fn a_casa_model_finds_its_constraints() {
    let folder = Folder::with_model("2 2 2 2");
    assert_eq!(folder.stdout("m").lines().count(), 1 + 4);
    folder.write("m.constraints", "1 2 - 0 - 2");
    assert_eq!(folder.stdout("m").lines().count(), 1 + 3);
}

#[test]
fn models_as_people_save_them_give_the_clean_table() {
    let clean = Folder::with_model(BROWSERS).stdout("m");
    let windows = BROWSERS.replace('\n', " \r\n\r\n");
    for saved in [
        format!("\u{feff}{BROWSERS}").into_bytes(),
        utf16(&windows),
        windows.into_bytes(),
        BROWSERS.replace('\n', "\r").into_bytes(),
    ] {
        assert_eq!(Folder::with_model(saved).stdout("m"), clean);
    }
    Folder::with_model(b"A: 1\nB: caf\xe9").assert_refused("m", "m:2:7");
    Folder::with_model("\x1b[32m# a, b\nA: 1").assert_refused("m", "control character");
    Folder::with_model(&utf16(BROWSERS)[2..]).assert_refused("m", "UTF-16");
}

#[test]
fn rows_as_people_save_them_give_the_clean_table() {
    let folder = Folder::with_model(SMALL);
    let clean = "OS\tDisk\tSize\nWin\thdd\t2\nLinux\t\t1\n";
    folder.write("rows", clean);
    let expected = folder.stdout("m --extend rows");
    assert!(expected.starts_with("OS\tDisk\tSize\nWin\thdd\t2\nLinux\t"), "{expected}");
    for saved in [
        utf16(&clean.replace('\n', "\r\n")),
        clean.replace('\t', ",").into(),
        format!("```tsv\n{clean}```\n").into(),
        "\u{feff}sep=;\nMy tests;;\n;;\n\"os\"; \"Disk\";Size;\n\nWin; HDD ;2;\n;;\nLinux;;1;".into(),
        "Size,Note,OS,Disk\n2.0,\"slow; see a, b\",Win,hdd\n1,,Linux".into(),
        "\"OS\"\t\"Disk\"\t\"Size\"\n\"Win\"\t\"hdd\"\t2\n\"Linux\"\t\"\"\t1\n".into(),
    ] {
        folder.write("rows", &saved);
        assert_eq!(folder.stdout("m --extend rows"), expected, "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn rows_that_cannot_be_kept_stop_extend_but_are_skipped_as_seeds() {
    let folder = Folder::with_model(SMALL);
    for (rows, part) in [
        ("OS,Size\nWin,1\nLinux,2", "breaks the constraint on line 4 of m"),
        ("OS,Size\nLinus,1", "did you mean `Linux`?"),
        ("OS,Sise\nLinux,1", "did you mean `Size`?"),
        ("OS,Size\nLinux,1,ssd", "rows:2:9"),
    ] {
        folder.write("rows", rows);
        folder.assert_refused("m --extend rows", part);
        let seeded = folder.run("m /e:rows");
        assert!(seeded.status == 0 && seeded.stderr.contains(part), "{}", seeded.stderr);
    }
    folder.write("rows", "Linux,ssd,1\n");
    folder.assert_refused("m --extend rows", "expected a header");
    folder.stdout("m -o rows.json");
    folder.assert_refused("m --extend rows.json", "TSV or CSV");
}

#[test]
fn extending_a_table_after_the_model_grew_keeps_its_rows() {
    let folder = Folder::with_model(uniform(3, "a, b"));
    let old = folder.stdout("m");
    folder.write("rows.tsv", &old);
    folder.write("m", uniform(4, "a, b, c"));
    folder.stdout("m --extend rows.tsv -o rows.tsv");
    let new = std::fs::read_to_string(folder.0.path().join("rows.tsv")).unwrap();
    assert!(
        new.lines().count() > 9 && old.lines().zip(new.lines()).all(|(old, new)| new.starts_with(old)),
        "{new}"
    );
    assert_eq!(folder.stdout("m --extend rows.tsv"), new);
    folder.write("rows.tsv", "P0\tVerdict\na\tpassed\n");
    folder.assert_refused("m --extend rows.tsv -o rows.tsv", "would be lost");
}

#[test]
fn a_check_lists_what_is_missing_and_fails() {
    let folder = Folder::with_model(SMALL);
    folder.write("rows", "OS,Disk,Size\nLinux,ssd,1\nLinux,hdd,1\nWin,ssd,2\nLinux,hdd,2\nWin,hdd,1\n");
    let run = folder.run("m --check rows");
    assert_eq!(run.status, 1);
    assert_eq!(
        run.stdout,
        "5 rows cover 10 of 11 combinations at strength 2 (90.9%)\n\
         invalid: the row on line 5 breaks the constraint on line 4 of m\n\
         missing: Disk = hdd, Size = 2\n"
    );
    let report = folder.json("m --check rows --format json");
    assert_eq!((&report["version"], &report["complete"]), (&json!(1), &json!(false)));
    assert_eq!(
        (&report["missing"], &report["invalid_rows"][0]["line"]),
        (&json!([{"Disk": "hdd", "Size": "2"}]), &json!(5))
    );
}

#[test]
fn every_format_keeps_awkward_text_as_it_is() {
    let folder = Folder::with_model(AWKWARD);
    let values = ["=1+1", "007", "C:\\data", "\"quoted\"", "<b>*x*</b>"];
    let objects = values.map(|value| json!({"Text": value}));
    assert_eq!(folder.stdout("m"), format!("Text\n{}\n", values.join("\n")));
    assert_eq!(
        folder.json("m --format json"),
        json!({"version": 1, "strength": 1, "combinations": 5, "lower_bound": 5, "optimal": true, "parameters": ["Text"], "rows": objects})
    );
    assert_eq!(folder.json("m /f:json"), json!(values.map(|value| json!([{"key": "Text", "value": value}]))));
    assert_eq!(folder.stdout("m --format github"), format!("{}\n", json!({"include": objects})));
    assert!(
        folder
            .stdout("m --format markdown")
            .ends_with("| C:\\\\data |\n| \"quoted\" |\n| \\<b\\>\\*x\\*\\</b\\> |\n")
    );

    let csv = folder.run("m --format csv");
    assert!(
        csv.stdout.contains("\n\"\"\"quoted\"\"\"\n") && csv.stderr.contains("formula"),
        "{}",
        csv.stdout
    );
    folder.write("rows.csv", csv.stdout);
    folder.stdout("m --check rows.csv");

    folder.stdout("m -o tests.xlsx");
    let mut workbook: Xlsx<_> = calamine::open_workbook(folder.0.path().join("tests.xlsx")).unwrap();
    let cells: Vec<Data> =
        workbook.worksheet_range("Tests").unwrap().rows().skip(1).flatten().cloned().collect();
    assert_eq!(cells, values.map(|value| Data::String(value.into())));
}

#[test]
fn a_search_stops_at_the_lower_bound_whatever_its_budget() {
    let run = Folder::with_model(uniform(6, "a, b, c, d, e")).run("m --budget 1h");
    assert!(
        run.stderr.ends_with("25 rows for all 375 combinations at strength 2; the table is optimal\n"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_budget_shrinks_a_greedy_table() {
    let folder = Folder::with_model(uniform(10, "a, b, c"));
    for algorithm in ["ipog", "aetg"] {
        let rows = |budget| folder.stdout(&format!("m --algorithm {algorithm}{budget}")).lines().count();
        assert!(rows(" --budget 1s") < rows(""), "{algorithm}");
    }
}

#[test]
fn ctrl_c_prints_the_best_table_so_far() {
    let folder = Folder::with_model(uniform(12, "a, b, c, d, e, f"));
    let mut child = folder.command("m --budget 1h -o rows.tsv").stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    let mut messages = String::new();
    stderr.read_line(&mut messages).unwrap();
    assert!(messages.contains("rows after"), "{messages}");
    interrupt(&child);
    stderr.read_to_string(&mut messages).unwrap();
    assert!(child.wait().unwrap().success() && messages.contains("interrupted: "), "{messages}");
    folder.stdout("m --check rows.tsv");
}

#[test]
fn hard_constraints_end_with_the_budget() {
    // The first has no valid row, and the second none with `on`; neither can be proved in time.
    for condition in ["[P0] > 0", "[Mode] = \"on\""] {
        let folder = Folder::with_model(pigeonholes(condition));
        folder.write("rows", "Mode\noff\n");
        for arguments in ["m --budget 0.1s -o out", "m --budget 0.1s --check rows -o out"] {
            let run = folder.run(arguments);
            assert!(run.status == 3 && run.stderr.contains("the budget ran out"), "{}", run.stderr);
            assert!(!folder.0.path().join("out").exists());
        }
    }
}

#[test]
fn the_shortest_budget_still_gives_an_everyday_table() {
    let folder = Folder::with_model(BROWSERS);
    folder.stdout("m --budget 1ns -o rows");
    folder.stdout("m --budget 1ns --check rows");
}

#[test]
fn ctrl_c_before_an_answer_is_no_pass() {
    let folder = Folder::with_model("");
    folder.write("rows", "Mode\noff\n");
    for arguments in ["- -o m", "- --check rows"] {
        let mut command = folder.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // This is more than a pipe holds, so the work has begun by the time that it is written.
        let model = format!("{}{}", "# padding\n".repeat(200_000), pigeonholes("[P0] > 0"));
        child.stdin.take().unwrap().write_all(model.as_bytes()).unwrap();
        interrupt(&child);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130), "{arguments}");
        assert_eq!(folder.read("m"), b"");
    }
}

#[test]
fn a_full_disk_is_a_failure_and_a_bad_path_a_wrong_call() {
    let folder = Folder::with_model(SMALL);
    folder.write("rows", "OS\nLinux\n");
    for arguments in ["m -o /dev/full", "m --check rows -o /dev/full"] {
        let run = folder.run(arguments);
        assert!(run.status == 3 && !run.stderr.contains("rows for all"), "{arguments}: {}", run.stderr);
    }
    folder.assert_refused("m -o rows/table.tsv", "cannot write");
}

#[test]
fn the_output_never_replaces_an_input() {
    let model = "2 2 2 2";
    let clauses = "1 2 - 0 - 2";
    let rows = "p0\tp1\n0\t1\n";
    let folder = Folder::with_model(model);
    folder.write("m.constraints", clauses);
    folder.write("rows", rows);
    let path = |name: &str| folder.0.path().join(name);
    std::os::unix::fs::symlink("m", path("soft")).unwrap();
    std::fs::hard_link(path("m"), path("hard")).unwrap();
    for arguments in [
        "m -o soft",
        "soft -o m",
        "m -o hard",
        "m -o new/../m",
        "m -o new/deeper/../../soft",
        "m -o m.constraints",
        "m --extend m -o m",
        "m --check rows -o new/../rows",
        "m /e:rows -o rows",
        "m --extend rows -o rows --stats",
        "m --extend rows -o rows --format json",
        "m --extend rows -o rows --format xlsx",
    ] {
        folder.assert_refused(arguments, "would overwrite");
    }
    let from_stdin =
        folder.command("- -o m").stdin(std::fs::File::open(path("m")).unwrap()).output().unwrap();
    assert_eq!(from_stdin.status.code(), Some(2));
    for (name, text) in [("m", model), ("m.constraints", clauses), ("rows", rows)] {
        assert_eq!(folder.read(name), text.as_bytes());
    }
    assert!(!path("new").exists());
}

#[test]
fn a_check_lists_every_bad_cell_and_counts_the_rest() {
    let folder = Folder::with_model(SMALL);
    folder.write("rows", "OS;Disk;Size\nLinux;N/A;1\nWimdows;hdd;2\nLinux;ssd;1;late\n");
    let run = folder.run("m --check rows");
    assert_eq!(run.status, 1);
    let lines: Vec<&str> = run.stdout.lines().take(4).collect();
    assert_eq!(
        lines,
        [
            "3 rows cover 4 of 11 combinations at strength 2 (36.3%)",
            "invalid: on line 2, `Disk` has no value `N/A`; there are `ssd`, `hdd`",
            "invalid: on line 3, `OS` has no value `Wimdows`; did you mean `Windows`?",
            "invalid: on line 4, `late` is in no column, as the header has only 3",
        ]
    );
    let cell = &folder.json("m --check rows --format json")["invalid_cells"][0];
    assert_eq!(
        (&cell["line"], &cell["parameter"], &cell["value"]),
        (&json!(2), &json!("Disk"), &json!("N/A"))
    );
    folder.assert_refused("m --extend rows", "`N/A`");
    folder.assert_refused("m --extend rows", "`Wimdows`");

    folder.write("rows", folder.stdout("m") + "Linux\ttape\t1\n");
    let run = folder.run("m --check rows");
    assert!(run.status == 1 && run.stdout.contains("(100.0%)"), "{}", run.stdout);
}

#[test]
fn a_workbook_can_be_checked_and_extended() {
    let folder = Folder::with_model(format!("{AWKWARD}More: 18446744073709551615, _x0041_, é, \n"));
    let table = folder.stdout("m");
    folder.stdout("m -o tests.xlsx");
    assert!(folder.stdout("m --check tests.xlsx").contains("(100.0%)"));
    assert_eq!(folder.stdout("m --extend tests.xlsx"), table);

    folder.write("m", format!("{AWKWARD}More: 18446744073709551615, _x0041_, é, , new\n"));
    assert_eq!(folder.run("m --check tests.xlsx").status, 1);
    folder.stdout("m --extend tests.xlsx -o tests.xlsx");
    folder.stdout("m --check tests.xlsx");
    assert!(folder.stdout("m --extend tests.xlsx").starts_with(&table));

    folder.write("cut.xlsx", &folder.read("tests.xlsx")[..500]);
    folder.assert_refused("m --check cut.xlsx", "cannot be read as a workbook");
    folder.assert_refused("tests.xlsx", "a model is plain text");
}
