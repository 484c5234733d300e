//! The cache, which saves time and never changes a result.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use crate::support::{Folder, Run};

const HELPER: &str =
    "#include \"config.h\"\n#if HAS_CLAMP\nint clamp(int n) { return n < 0 ? 0 : n; }\n#endif\n";
/// Notes each start of clang.
const CLANG: &str = "#!/bin/sh\necho \"$*\" >> \"$0.log\"\nexec clang \"$@\"\n";

/// A project in which `helper.c` defines what `unit.c` calls, as long as `config.h` says so.
fn project() -> Folder {
    let folder = Folder::with(&[
        ("unit.c", "int clamp(int n);\nint twice(int n) { return clamp(n) > 9 ? 0 : 2; }"),
        ("helper.c", HELPER),
        ("other.c", "int other(void) { return 1; }"),
        ("include/config.h", "#define HAS_CLAMP 1\n"),
        ("tools/clang", CLANG),
    ]);
    std::fs::set_permissions(folder.path("tools/clang"), PermissionsExt::from_mode(0o755)).unwrap();
    let entry = |file| serde_json::json!({"directory": folder.path(""), "file": file, "arguments": ["cc", "-Iinclude", "-c", file]});
    folder.write(
        "compile_commands.json",
        serde_json::json!(["unit.c", "helper.c", "other.c"].map(entry)).to_string(),
    );
    // Nothing is kept of a file that may have changed after the run began.
    std::thread::sleep(Duration::from_millis(50));
    folder
}

/// Gives the suite, and whether clang was started on the file that the unit does not need.
fn generate(folder: &Folder) -> (String, bool) {
    folder.write("tools/clang.log", "");
    let mut command = folder.brief_command(&["unit.c", "-p", ".", "--fresh"]);
    command.env("XDG_CACHE_HOME", folder.path("cache")).env("CASEWRIGHT_CLANG", folder.path("tools/clang"));
    Run::from(command.output().unwrap()).ok();
    (folder.read("out/test_unit.c"), folder.read("tools/clang.log").contains("other.c"))
}

#[test]
fn a_project_is_read_once_and_a_stale_or_damaged_cache_changes_no_suite() {
    let folder = project();
    let (linked, has_read_all) = generate(&folder);
    assert!(has_read_all && !linked.contains("clamp_stub"), "{linked}");

    // This header hides the one that `helper.c` had.
    folder.write("config.h", "#define HAS_CLAMP 0\n");
    let (stubbed, has_read_all) = generate(&folder);
    assert!(!has_read_all && stubbed.contains("clamp_stub"), "{stubbed}");

    for entry in std::fs::read_dir(folder.path("cache/casewright")).unwrap() {
        let path = entry.unwrap().path();
        let mut contents = std::fs::read(&path).unwrap();
        let middle = contents.len() / 2;
        contents[middle] ^= 1;
        std::fs::write(path, contents).unwrap();
    }
    assert_eq!(generate(&folder), (stubbed, true));
}
