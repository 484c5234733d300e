//! Code means here what it means to the project's own compiler.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{CASEWRIGHT, Folder, Run, generate, missed_goals};

const SUITE: &str = "out/test_unit.c";

fn database(folder: &Folder, command: &str) {
    let entry = serde_json::json!([{"directory": folder.path(""), "file": "unit.c", "command": format!("{command} -c unit.c")}]);
    folder.write("compile_commands.json", entry.to_string());
}

#[test]
fn old_and_new_dialects_get_suites_from_the_oldest_and_a_newer_clang() {
    let sources = [
        "static int first(const unsigned *p) { return *p > 3; }\nint f(long v) { return first(&v) ? 4 : 0; }\n\
         int old(int v) { if (v > 3) return; return sensor(v); }",
        "typedef enum { false, true } bool;\nint sensor();\nbool f(int v) { return sensor(v) > 3 ? true : false; }",
        "bool f(int v) { return v > 3 ? true : false; }",
    ];
    for (source, clang) in sources.into_iter().flat_map(|source| [(source, "clang-14"), (source, "clang-19")])
    {
        let folder = Folder::with(&[("unit.c", source)]);
        Run::from(folder.brief_command(&["unit.c"]).env("CASEWRIGHT_CLANG", clang).output().unwrap()).ok();
        assert_eq!(missed_goals(&folder.report()["units"][0]), [""; 0]);
        folder.run_as_told(SUITE).ok();
        // The flags of the build command also serve a compiler that makes errors of old habits.
        folder.write(SUITE, folder.read(SUITE).replace("Build: cc", "Build: clang-19"));
        folder.run_as_told(SUITE).ok();
    }
}

#[test]
fn no_value_is_pinned_that_a_flag_would_change() {
    let source =
        "struct reg { int mode : 2; };\nint widest(void) { struct reg r; r.mode = 3; return r.mode; }
        int tenth(void) { volatile float f = 0.1f; return f == 0.1; }\nint limit(void) { return LIMIT * 2; }";
    let folder = Folder::with(&[("unit.c", source), ("flags", "-Wp,-DLIMIT=77 -fsingle-precision-constant")]);
    let run = folder.brief(&["unit.c", "--", "@flags", "-funsigned-bitfields", "-ffast-math"]).ok();
    run.warns("-funsigned-bitfields").warns("may change what the code means: -ffast-math");
    folder.holds(SUITE, "CHECK_INT(154, limit());");
    folder.holds(SUITE, "CHECK_INT(1, tenth());");
    folder.holds(SUITE, "    widest();");
    folder.run_as_told(SUITE).ok();
}

#[test]
fn the_targets_compiler_is_asked_if_it_is_installed() {
    let source = "enum mode { OFF, ON };\nint size(void) { return sizeof(enum mode); }\nint sign(void) { return (char)200; }
        int width(void) {\n#ifdef __riscv_xlen\nreturn __riscv_xlen + 1;\n#else\nreturn 0;\n#endif\n}";
    // It has other habits than its name suggests.
    let compiler = "#!/bin/sh\nexec clang --target=arm-none-eabi -fshort-enums -fsigned-char \"$@\"\n";
    let folder = Folder::with(&[("unit.c", source), ("tools/riscv64-odd-gcc", compiler)]);
    std::fs::set_permissions(folder.path("tools/riscv64-odd-gcc"), PermissionsExt::from_mode(0o755)).unwrap();
    for (command, checks, warning) in [
        ("tools/riscv64-odd-gcc", ["1, size()", "-56, sign()", "0, width()"], "a pointer has 4 bytes"),
        (
            "riscv64-absent-elf-gcc -march=rv32imac_zicsr",
            ["4, size()", "200, sign()", "33, width()"],
            "cannot be asked",
        ),
        ("arm-absent-eabi-gcc", ["1, size()", "200, sign()", "0, width()"], "long has 4 bytes"),
        ("clang --target=arm-none-eabi", ["4, size()", "200, sign()", "0, width()"], "long has 4 bytes"),
        ("iccarm", ["4, size()", "-56, sign()", "0, width()"], "nothing is known of iccarm"),
    ] {
        database(&folder, command);
        folder.brief(&["-p", ".", "--fresh"]).ok().warns(warning);
        checks.iter().for_each(|check| folder.holds(SUITE, check));
    }
}

#[test]
fn precompiled_headers_and_unity_builds_of_cmake_are_seen_through() {
    let list = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(p unit.c other.c)\ntarget_precompile_headers(p PRIVATE all.h)";
    for compiler in ["gcc", "clang"] {
        let folder = Folder::with(&[
            ("CMakeLists.txt", list),
            ("all.h", "#include <stdint.h>\n#define TOP 9\n"),
            ("unit.c", "uint8_t clip(uint8_t v) { return v > TOP ? TOP : v; }\n"),
            ("other.c", "int top(void) { return TOP; }\n"),
        ]);
        let build = format!(
            "CC={compiler} cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_UNITY_BUILD=ON && cmake --build build"
        );
        folder.run("sh", &["-c", &build]).ok();
        folder.brief(&["-p", "build"]).ok();
        std::fs::remove_dir_all(folder.path("build")).unwrap();
        folder.run_as_told(SUITE).ok();
        folder.run_as_told("out/test_other.c").ok();
    }
}

#[test]
fn a_targets_c_library_only_adds_to_the_hosts() {
    let foreign = "#error this is for another machine";
    let folder = Folder::with(&[
        (
            "unit.c",
            "#include <string.h>\n#include <machine/pins.h>\nint f(const char *s) { return strlen(s) > PINS; }",
        ),
        ("libc/stdio.h", foreign),
        ("libc/stdlib.h", foreign),
        ("libc/string.h", foreign),
        ("libc/machine/pins.h", "#define PINS 3"),
    ]);
    folder
        .brief(&["unit.c", "--", "-isystem", "libc", "-nostdinc"])
        .ok()
        .warns("the standard headers of libc");
    folder.run_as_told(SUITE).ok();
}

#[test]
fn each_link_to_a_source_has_the_headers_beside_itself() {
    let folder = Folder::with(&[
        ("shared/led.c", "#include \"board.h\"\nint pin(void) { return PIN + 1; }"),
        ("a/board.h", "#define PIN 13"),
        ("b/board.h", "#define PIN 5"),
    ]);
    ["a/led.c", "b/led.c"].iter().for_each(|link| symlink("../shared/led.c", folder.path(link)).unwrap());
    folder.brief(&["a/led.c", "b/led.c"]).ok();
    folder.holds("out/test_a_led.c", "CHECK_INT(14, pin());");
    folder.holds("out/test_b_led.c", "CHECK_INT(6, pin());");
    assert!(folder.ctest("out").contains("0 tests failed out of 2"));
}

#[test]
fn what_a_system_header_defines_is_not_stubbed() {
    let header = "#pragma clang system_header\nint board_id(void);\nstatic const int bias[] = {4};
        static inline int id(void) { return board_id() + bias[0]; }
        static inline void mask(void) { __asm__ volatile(\"cpsid i\" ::: \"memory\"); }";
    let unit = "#include <emmintrin.h>\n#include \"core.h\"\nint f(void) { mask(); return _mm_cvtsi128_si32(_mm_set1_epi32(id())) > 9 ? 1 : 0; }";
    let folder = Folder::with(&[("unit.c", unit), ("core.h", header)]);
    folder.brief(&["unit.c"]).ok();
    let unit = &folder.report()["units"][0];
    assert_eq!((missed_goals(unit).len(), &unit["stubs"]), (0, &serde_json::json!(["board_id"])));
    folder.run_as_told(SUITE).ok();
}

#[test]
fn a_constant_behind_another_macro_keeps_its_name() {
    generate(
        "#include <stdint.h>\n#define DRV_OK INT8_C(0)\n#define DRV_E_BUS INT8_C(-2)
        int8_t map(int8_t rslt) { if (rslt == DRV_OK) return DRV_OK; return DRV_E_BUS; }",
    )
    .says("`rslt == DRV_OK`")
    .says("CHECK_INT(DRV_E_BUS, map(1));");
}

#[test]
fn doctor_refuses_another_releases_libclang_and_another_linker() {
    let folder = Folder::with(&[("bin/ld.bfd", "#!/bin/sh\necho LLD 19\n")]);
    let mut doctor = folder.command(CASEWRIGHT, &["doctor"]);
    doctor.env("CASEWRIGHT_CLANG", "clang-14").env("LIBCLANG_PATH", "/usr/lib/llvm-19/lib");
    let run = Run::from(doctor.output().unwrap());
    assert!(run.status == Some(3) && run.stdout.contains("and clang is of version 14"), "{}", run.stdout);

    std::fs::set_permissions(folder.path("bin/ld.bfd"), PermissionsExt::from_mode(0o755)).unwrap();
    let run = Run::from(
        folder.command(CASEWRIGHT, &["doctor"]).env("COMPILER_PATH", folder.path("bin")).output().unwrap(),
    );
    assert!(run.status == Some(3) && run.stdout.contains("GNU ld"), "{}", run.stdout);
}
