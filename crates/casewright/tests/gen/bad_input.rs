//! Bad input gets a message that names the cause, and nothing is lost.

use crate::support::Folder;

const SIGN: &str = "/* sign */\n#define LOW (-5)\nint sign(int n)\n{\n    if (n < LOW)\n        return -1;\n    return 0;\n}\n";

#[test]
fn wrong_files_are_refused_with_their_cause() {
    let folder = Folder::with(&[
        ("broken.c", "int f(void) { return x; }"),
        ("a.cpp", ""),
        ("class.c", "class A { public: int a; };"),
        ("data.c", "int x;"),
        ("unit.c", SIGN),
    ]);
    folder.generate(&["broken.c"]).refused("broken.c:1:22: error: use of undeclared identifier 'x'");
    folder.generate(&["a.cpp"]).refused("is C++");
    folder.generate(&["class.c"]).refused("is C++");
    folder.generate(&["missing.c"]).refused("cannot read missing.c");
    folder.generate(&["data.c"]).refused("defines no function");
    folder.generate(&["unit.c", "--function", "sing"]).refused("did you mean `sign`?");
    folder.generate(&["unit.c", "--stub", "sign"]).refused("cannot stub `sign`");
    assert!(!folder.path("out").exists());
}

#[test]
fn wrong_settings_are_refused_with_their_place() {
    let folder = Folder::with(&[("unit.c", SIGN)]);
    for (settings, cause) in [
        ("flags = []\nstub = []", "line 2"),
        ("version = 2\nfuture = 1", "has version 2"),
        ("[functions.sign.parameters]\nnn = { range = [0, 1] }", "no parameter `nn`"),
        ("[functions.sign.parameters]\nn = { range = [5, 1] }", "the least first"),
        ("[functions.sign]\nrequires = [\"m > 0\"]", "undeclared identifier 'm'"),
    ] {
        folder.write("casewright.toml", settings);
        folder.generate(&["unit.c"]).refused(cause);
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let suite = |name: &str, bytes: &[u8]| {
        let folder = Folder::with(&[]);
        folder.write(name, bytes);
        folder.generate(&[name]).ok();
        let text = folder.read("out/test_unit.c");
        text.lines()
            .filter(|line| !line.contains("#include \"") && !line.contains("checksum"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let windows = [b"\xEF\xBB\xBF", SIGN.replace('\n', "\r\n").as_bytes()].concat();
    let latin1 = [b"/* d\xE9j\xE0 */", SIGN.as_bytes()].concat();
    let clean = suite("unit.c", SIGN.as_bytes());
    assert!(clean.contains("sign(LOW - 1)"), "{clean}");
    assert_eq!(suite("unit.c", &windows), clean);
    assert_eq!(suite("mes données/unit.c", &latin1), clean);
}

#[test]
fn an_edited_suite_is_overwritten_only_by_force() {
    let folder = Folder::with(&[("unit.c", SIGN)]);
    folder.generate(&["unit.c"]).ok();
    let written = folder.read("out/test_unit.c");
    folder.write("out/test_unit.c", written.replace('\n', "\r\n"));
    folder.generate(&["unit.c"]).ok();

    let edited = written.replace("CHECK_INT(0,", "CHECK_INT(+0,");
    folder.write("out/test_unit.c", &edited);
    folder.generate(&["unit.c"]).refused("--force");
    assert_eq!(folder.read("out/test_unit.c"), edited);

    folder.generate(&["unit.c", "--force"]).ok();
    assert_eq!(folder.read("out/test_unit.c"), written);
}

#[test]
fn doctor_says_how_to_install_what_is_missing() {
    let folder = Folder::with(&[]);
    let doctor = || folder.command(env!("CARGO_BIN_EXE_casewright"), &["doctor"]);
    assert!(doctor().output().unwrap().status.success());
    let bare = crate::support::Run::from(doctor().env("PATH", folder.path("")).output().unwrap());
    assert_eq!(bare.status, Some(3));
    assert!(bare.stdout.contains("apt-get install clang libclang-dev libclang-rt-dev"), "{}", bare.stdout);
}

#[test]
fn a_function_that_gives_no_number_is_refused_as_a_signal() {
    let source = "void beep(void); int own(void) { return 1; } int step(int n) { beep(); return n + own(); }";
    let folder = Folder::with(&[("unit.c", source)]);
    for (signal, cause) in [("beep", "it returns no number"), ("own", "it is a function that is not stubbed")]
    {
        folder.write("casewright.toml", format!("[functions.step.signals]\n{signal} = [0, 1]"));
        let run = folder
            .search("falsify", &["unit.c", "--function", "step", "--steps", "5", "--property", "result > 0"]);
        run.refused(&format!("`{signal}` cannot be a signal of `step`: {cause}"));
    }
}
