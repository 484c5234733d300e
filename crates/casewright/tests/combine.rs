//! `casewright combine`, run as users run it.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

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
    let (mut stderr, mut messages) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut messages).unwrap();
    assert!(messages.contains("rows after"), "{messages}");
    assert!(
        Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap().success()
    );
    stderr.read_to_string(&mut messages).unwrap();
    assert!(child.wait().unwrap().success() && messages.contains("interrupted: "), "{messages}");
    folder.stdout("m --check rows.tsv");
}
