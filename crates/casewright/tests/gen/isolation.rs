//! Whatever the code under test does, the search goes on and the machine is unharmed.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Folder, generate, generate_with, missed_goals};

#[test]
fn crashes_recursion_exits_and_huge_requests_are_results() {
    let source = "#include <stdlib.h>\n#include <string.h>
        static int down(int n) { volatile char pad[64]; pad[0] = (char)n; return n == -1 ? 0 : down(n | 1 << 30) + pad[0]; }
        int wild(int n) {
            if (n == 1) *(volatile int *)(long)(n * 64) = 0;
            if (n == 2) return down(0);
            if (n == 3) abort();
            if (n == 4) return *(volatile char *)memset(calloc(1ul << 40, 1), 0, 9);
            return n == 987654 ? 1 : 0;
        }";
    let generated = generate(source).says("wild(987654)");
    assert!(generated.findings().contains(&"3: stack overflow".to_string()), "{:?}", generated.findings());
}

#[test]
fn a_test_that_reaches_a_harmful_call_in_a_linked_file_is_never_run_or_written() {
    let victim = Folder::with(&[("precious", "data")]);
    let helper = format!("#include <stdio.h>\nvoid wipe(void) {{ remove({:?}); }}", victim.path("precious"));
    let files = [
        ("unit.c", "void wipe(void); int maybe(int n) { if (n == 5) wipe(); return n > 9 ? 1 : 0; }"),
        ("helper.c", &helper),
    ];
    let generated = generate_with(&files, &["--link", "helper.c"], &["helper.c"]);
    assert_eq!(missed_goals(&generated.unit), ["n == 5 is true"]);
    assert_eq!(victim.read("precious"), "data");
}

#[test]
fn a_harmful_call_in_the_unit_is_stubbed() {
    let victim = Folder::with(&[("precious", "data")]);
    generate(&format!(
        "#include <stdio.h>\nint wipe(void) {{ return remove({:?}) ? -1 : 0; }}",
        victim.path("precious")
    ))
    .covers_all();
    assert_eq!(victim.read("precious"), "data");
}

#[test]
fn a_worker_that_dies_is_replaced() {
    let source = "#include <stdio.h>\nint show(int n) { char text[1] = {'a'}; if (n % 1000 == 77) printf(\"%s!\", text); return n == 123456 ? 1 : 0; }";
    generate_with(&[("unit.c", source)], &["--runs", "3000"], &[]).says("show(123456)");
}

#[test]
fn ctrl_c_writes_what_was_found_and_leaves_nothing_behind() {
    let folder = Folder::with(&[
        ("unit.c", "int never(unsigned char n) { int m = n; return m > 300 ? 1 : 0; }"),
        ("temp/.keep", ""),
    ]);
    let mut command = folder.gen_command(&["unit.c", "--budget", "10m"]);
    let mut child = command
        .env("TMPDIR", folder.path("temp"))
        .stderr(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("searching")));

    folder.run("sh", &["-c", &format!("kill -INT {}", child.id())]).ok();

    assert!(lines.any(|line| line.unwrap().contains("interrupted")));
    assert!(child.wait().unwrap().success());
    assert!(folder.read("out/test_unit.c").contains("never(0)"));
    assert_eq!(folder.report()["interrupted"], true);
    assert_eq!(std::fs::read_dir(folder.path("temp")).unwrap().count(), 1);
    let programs = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| std::fs::read_link(entry.ok()?.path().join("exe")).ok());
    assert_eq!(programs.filter(|program| program.starts_with(folder.path("temp"))).count(), 0);
}
