use casewright_lang_c::Toolchain;

#[test]
fn the_runtime_compiles_without_a_warning() {
    let work = tempfile::tempdir().unwrap();
    let flags = ["-Wall", "-Wextra", "-Werror"];
    Toolchain::find().unwrap().compile_runtime(work.path(), &flags, &work.path().join("runtime.o")).unwrap();
}
