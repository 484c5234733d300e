use casewright_lang_c::Toolchain;

#[test]
fn the_runtime_compiles_without_a_warning() {
    let work = tempfile::tempdir().unwrap();
    let flags = ["-Wall", "-Wextra", "-Werror"];
    let toolchain = Toolchain::find().unwrap();
    toolchain.compile_runtime(&flags, &work.path().join("runtime.o")).unwrap();
    toolchain.compile_guard(&flags, &work.path().join("guard.o")).unwrap();
}
