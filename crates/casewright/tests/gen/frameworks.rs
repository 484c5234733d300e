//! Suites build and run against the real frameworks, and fail when the code changes.

use crate::support::{Folder, UNITY};

/// It has every kind of check, and is not legal C++.
const STATELESS: &str = "#include <stddef.h>\n#include <string.h>\nint sensor(void);
    int level(int new) { void *class = &new; int *p = class; return sensor() > 10 && *p == 4 ? 7 : 0; }
    double third(double x) { return x > 1 ? x / 3 : 0; }
    float half(float x) { return x > 1 ? x / 2 : 0; }
    size_t length(const char *s) { return *s ? strlen(s) : 0; }
    const char *name(int n) { return n ? \"one\" : NULL; }
    unsigned char *fill(unsigned char *out, size_t size) { if (size < 2) return NULL; out[1] = 9; return out + 1; }\n";
const STATEFUL: &str = "int count(void) { static int calls; return ++calls == 2 ? 1 : 0; }\n";

fn passes_then_catches_a_change(framework: &str, libraries: &[&str]) {
    for source in [STATELESS.to_string(), [STATELESS, STATEFUL].concat()] {
        let folder = Folder::with(&[("unit.c", &source)]);
        folder.generate(&["unit.c", "--framework", framework]).ok();
        let run = || {
            folder
                .run(
                    "cc",
                    &[
                        &["-Wall", "-Wextra", "-Werror", "out/test_unit.c", "-o", "suite"],
                        libraries,
                        &["-lm"],
                    ]
                    .concat(),
                )
                .ok();
            folder.run(folder.path("suite"), &[])
        };
        let passed = run().ok();
        assert!((passed.stdout + &passed.stderr).contains("level_returns_7"));
        folder.write("unit.c", source.replace("? 7", "? 8"));
        assert_ne!(run().status, Some(0));
    }
}

#[test]
fn plain() {
    passes_then_catches_a_change("plain", &[]);
}

#[test]
fn unity() {
    passes_then_catches_a_change("unity", &[&format!("-I{UNITY}/src"), &format!("{UNITY}/src/unity.c")]);
}

#[test]
fn cmocka() {
    passes_then_catches_a_change("cmocka", &["-lcmocka"]);
}

#[test]
fn gtest() {
    passes_then_catches_a_change("gtest", &["out/test_unit.gtest.cc", "-lgtest", "-lgtest_main", "-lstdc++"]);
}
