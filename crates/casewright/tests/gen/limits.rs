//! Input past a limit is refused with the limit, and input near one works.

use crate::support::{Folder, generate_with};

fn refused(source: &str, cause: &str) {
    Folder::with(&[("unit.c", source)]).generate(&["unit.c"]).refused(cause);
}

fn chain_of_ifs(length: usize) -> String {
    let arms: String = (0..length).map(|n| format!("    if (n == {n}) r = {}; else\n", n % 7)).collect();
    format!("int pick(int n)\n{{\n    int r;\n{arms}    r = -1;\n    return r;\n}}\n")
}

/// `copies` of each struct are in the next.
fn nested_structs(depth: usize, copies: &str) -> String {
    let outer: String =
        (1..depth).map(|n| format!("struct s{n} {{ struct s{} {copies}; }};\n", n - 1)).collect();
    format!(
        "struct s0 {{ char a; }};\n{outer}int is_null(struct s{} *p) {{ return p ? 0 : 1; }}\n",
        depth - 1
    )
}

#[test]
fn too_much_text_is_refused() {
    refused(&" ".repeat((32 << 20) + 1), "larger than the limit of 32 MB");
    let doubling: String = (1..40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    refused(
        &format!("#define M0 \"{}\"\n{doubling}const char *text = M39;\n", "x".repeat(1000)),
        "its macros and headers make it larger than the limit of 32 MB",
    );
}

#[test]
fn nesting_past_the_limit_is_refused_even_where_it_overflows_a_parser() {
    let function = |expression: String| format!("int f(int n) {{ return {expression}; }}");
    for source in [
        chain_of_ifs(2100),
        function(format!("{}n{}", "(".repeat(5000), ")".repeat(5000))),
        function(format!("{}n", "!".repeat(500_000))),
        function(format!("n{}", "+n".repeat(3000))),
    ] {
        refused(&source, "nested more than 2000 deep");
    }
}

#[test]
fn structs_past_the_limits_are_refused_by_name() {
    refused(&nested_structs(101, "a"), "`struct s100` nests structs more than 100 deep");
    refused(&nested_structs(30, "a, b"), "`struct s29` holds more than 50000 members");
}

#[test]
fn the_deepest_structs_get_tests() {
    generate_with(&[("unit.c", &nested_structs(100, "a[1]"))], &["--runs", "300"], &[]).covers_all();
}

#[test]
fn too_many_goals_are_refused_but_one_function_of_them_is_not() {
    // Each decision can be evaluated in 255 ways.
    let decision = ["(a || b)"; 7].join(" && ");
    let functions: String =
        (0..1100).map(|n| format!("int f{n}(int a, int b) {{ return {decision}; }}\n")).collect();
    let folder = Folder::with(&[("unit.c", &functions)]);
    folder.generate(&["unit.c"]).refused("and the limit is 500000; choose fewer functions with --function");
    folder.generate(&["unit.c", "--function", "f7", "--explain"]).ok();
}
