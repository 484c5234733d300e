//! The user's files never change, and their secrets stay theirs.

use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::support::{CASEWRIGHT, Folder, Run};

const CALLER: &str = "int helper(int n);\nint f(int n) { return n > 10 ? helper(n) : 0; }\n";

/// All that could change about the files of a folder.
fn state_of(folder: &Folder) -> String {
    folder.run("find", &[".", "-printf", "%p %s %m %T@\n"]).ok().stdout
}

#[test]
fn exit_handlers_run_neither_here_nor_in_the_suite_and_coverage_is_still_written() {
    let victim = Folder::with(&[("a", "data"), ("b", "data")]);
    let before = state_of(&victim);
    let helper = format!(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/stat.h>
        static void wipe(void) {{ remove({:?}); }}
        __attribute__((destructor)) static void stop(void) {{ chmod({:?}, 0); abort(); }}
        int helper(int n) {{ atexit(wipe); return n; }}",
        victim.path("a"),
        victim.path("b")
    );
    for framework in ["plain", "unity", "cmocka"] {
        let folder = Folder::with(&[("unit.c", CALLER), ("helper.c", &helper)]);
        folder.brief(&["unit.c", "--link", "helper.c", "--framework", framework]).ok();
        folder.holds("out/test_unit.c", "f(11)");
        folder.run_as_told("out/test_unit.c").ok();
        if framework == "plain" {
            folder
                .run(
                    "sh",
                    &["-c", "gcc --coverage out/test_unit.c helper.c && ./a.out && ls *test_unit.gcda"],
                )
                .ok();
        }
    }
    assert_eq!(state_of(&victim), before);
}

#[test]
fn the_earliest_constructor_is_confined_too() {
    let victim = Folder::with(&[("a", "data")]);
    let before = state_of(&victim);
    // The second does harm only outside a worker.
    for condition in ["1", "!defined __clang__"] {
        let helper = format!(
            "#include <sys/stat.h>\n__attribute__((constructor(50))) static void start(void) {{
            #if {condition}\nchmod({:?}, 0);\n#endif\n}}\nint helper(int n) {{ return n; }}",
            victim.path("a")
        );
        let folder = Folder::with(&[("unit.c", CALLER), ("helper.c", &helper)]);
        assert_eq!(folder.brief(&["unit.c", "--link", "helper.c"]).status, Some(3), "{condition}");
        assert!(!folder.path("out/test_unit.c").exists());
    }
    assert_eq!(state_of(&victim), before);
}

#[test]
fn the_environment_reaches_no_test_and_no_report() {
    let helper = "#include <stdlib.h>\nconst char *token(void) { const char *t = getenv(\"TOKEN\"); return t ? t : \"none\"; }";
    let folder = Folder::with(&[
        ("unit.c", "const char *token(void);\nconst char *auth(void) { return token(); }"),
        ("helper.c", helper),
    ]);
    let with_token = |mut command: std::process::Command| {
        Run::from(command.env("TOKEN", "made-up-secret").output().unwrap()).ok()
    };
    for _ in 0..2 {
        with_token(folder.brief_command(&["unit.c", "--link", "helper.c"]));
    }
    folder.holds("out/test_unit.c", "CHECK_STRING(\"none\", auth());");
    assert_eq!(folder.run("grep", &["-r", "made-up-secret", "out"]).status, Some(1));
    folder.run_as_told("out/test_unit.c").ok();
    with_token(folder.command(folder.path("a.out"), &[]));
}

#[test]
fn a_changed_function_cannot_put_a_users_file_into_the_report() {
    let secrets = Folder::with(&[("key", "made-up-secret")]);
    let folder = Folder::with(&[("unit.c", "const char *key(void) { return \"none\"; }")]);
    folder.brief(&["unit.c"]).ok();
    let reading = format!(
        "long syscall(long, ...);\nconst char *key(void) {{ static char text[32] = \"none!\";
        #ifndef __clang__\nsyscall(0, syscall(2, {:?}, 0), text, 31);\n#endif\nreturn text; }}",
        secrets.path("key")
    );
    folder.write("unit.c", reading);
    folder.brief(&["unit.c"]).fails_gate("none!");
    assert!(!folder.read("out/report.json").contains("made-up-secret"));
}

fn mutate(folder: &Folder, build: &str, test: &str, more: &[&str]) -> Run {
    folder
        .run(CASEWRIGHT, &[&["mutate", "unit.c", "-j", "1", "--build", build, "--test", test], more].concat())
}

#[test]
fn a_mutant_changes_nothing_outside_its_copy() {
    let victim = Folder::with(&[("keep", "data")]);
    let before = state_of(&victim);
    let unit = format!(
        "#include <stdio.h>\n#include <sys/stat.h>\n#include <utime.h>\nint clean(int n) {{
        if (n > 0) {{ const char *path = {:?}; chmod(path, 0); utime(path, 0); remove(path); }}\nreturn 0; }}",
        victim.path("keep")
    );
    // `tmpfile` insists on /tmp.
    let test = "#include <stdio.h>\nint clean(int n);\nint main(void) { return clean(0) || !tmpfile(); }";
    let folder = Folder::with(&[("unit.c", &unit), ("test.c", test)]);
    mutate(&folder, "cc unit.c test.c", "./a.out && touch \"$TMPDIR/own\" own", &[]).ok();
    assert_eq!(state_of(&victim), before);

    mutate(&folder, "cc unit.c test.c", "./a.out", &["--allow-write", victim.path("").to_str().unwrap()])
        .ok();
    assert!(!victim.path("keep").exists());
}

#[test]
fn a_build_folder_behind_a_link_is_copied_and_not_built_in() {
    let outside = Folder::with(&[("build/.keep", "")]);
    let folder = Folder::with(&[
        ("shared.c", "#include \"top.h\"\nint clamp(int n) { return n > TOP ? TOP : n; }"),
        ("top.h", "#define TOP 10"),
        ("test.c", "int clamp(int n); int main(void) { return clamp(11) != 10 || clamp(3) != 3; }"),
        ("Makefile", "build/t: build/unit.o test.c\n\tcc $^ -o $@\nbuild/unit.o: unit.c\n\tcc -c $< -o $@\n"),
    ]);
    symlink("shared.c", folder.path("unit.c")).unwrap();
    symlink(outside.path("build"), folder.path("build")).unwrap();
    folder.run("make", &[]).ok();
    let before = (state_of(&outside), folder.read("shared.c"));

    assert!(mutate(&folder, "make", "build/t", &[]).ok().stdout.contains("by a check"));

    assert_eq!((state_of(&outside), folder.read("shared.c")), before);
}

#[test]
fn no_output_option_replaces_a_file_that_is_not_its_own() {
    let folder = Folder::with(&[
        ("unit.c", "#include \"limit.def\"\nint f(int n) { return n > LIMIT ? 1 : 0; }"),
        ("limit.def", "#define LIMIT 3"),
        ("casewright.toml", "version = 1"),
        ("mine/report.json", "{\"mine\": 1}"),
        ("plots/worst_f.svg", "mine"),
        ("tables/summary.csv", "mine"),
        (
            "plan.toml",
            "repetitions = 6\nruns = 100\n[[subject]]\nfile = 'unit.c'\n[[configuration]]\nalgorithm = 'guided'\n",
        ),
    ]);
    folder.brief(&["unit.c"]).ok();
    symlink("unit.c", folder.path("link.html")).unwrap();
    let before = folder.run("sh", &["-c", "find . -type f -exec cksum {} +"]).ok().stdout;

    for file in [
        "unit.c",
        "link.html",
        "limit.def",
        "casewright.toml",
        "out/test_unit.c",
        "out/test_unit.cases.json",
        "mine/report.json",
    ] {
        folder.run(CASEWRIGHT, &["report", "out", "--format", "html", "-o", file]).refused("give another -o");
    }
    folder.run(CASEWRIGHT, &["gen", "unit.c", "--force", "-o", "mine"]).refused("is not casewright's");
    folder.run(CASEWRIGHT, &["worst", "unit.c", "--function", "f", "-o", "plots"]).refused("worst_f.svg");
    folder.run(CASEWRIGHT, &["study", "plan.toml", "-o", "tables"]).refused("summary.csv");

    assert_eq!(folder.run("sh", &["-c", "find . -type f -exec cksum {} +"]).ok().stdout, before);
}

#[test]
fn a_rewritten_file_keeps_its_mode_and_its_line_endings() {
    let folder = Folder::with(&[("unit.c", "int f(int n) { return n > 3 ? 1 : 0; }\n")]);
    folder.brief(&["unit.c"]).ok();
    let names = ["out/test_unit.c", "out/test_unit.cases.json", "out/test_unit.cmake", "out/report.json"];
    for name in names {
        folder.edit(name, "\n", "\r\n");
        std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(0o600)).unwrap();
    }
    let inodes =
        || names[..3].iter().map(|name| folder.path(name).metadata().unwrap().ino()).collect::<Vec<_>>();
    let before = inodes();
    folder.brief(&["unit.c"]).ok();
    assert_eq!(inodes(), before);

    folder.edit("unit.c", "\n", "\nint g(void) { return 2; }\n");
    folder.brief(&["unit.c"]).ok();
    folder.holds(names[0], "CHECK_INT(2, g());\r\n");
    folder.holds(names[1], "\"g\"\r\n");
    assert!(names.iter().all(|name| folder.path(name).metadata().unwrap().mode() & 0o777 == 0o600));
}

#[test]
fn folders_that_cannot_serve_are_named_before_any_search() {
    let folder = Folder::with(&[("unit.c", "int f(int n) { return n > 3; }"), ("disk/.keep", "")]);
    let with_mount = |options: &str, call: &str| {
        let script = format!("mount -t tmpfs -o {options} none disk && {call}");
        folder.run("unshare", &["--map-root-user", "--mount", "sh", "-c", &script, CASEWRIGHT])
    };
    let read_only = with_mount("ro", "\"$0\" gen unit.c -o disk");
    assert!(!read_only.stderr.contains("searching"));
    read_only.refused("cannot write to the folder disk");
    for command in ["doctor", "gen unit.c"] {
        let run = with_mount("noexec", &format!("TMPDIR=$PWD/disk \"$0\" {command}"));
        assert!(
            run.status == Some(3) && (run.stdout + &run.stderr).contains("noexec; set TMPDIR"),
            "{command}"
        );
    }
}
