//! The end of a test file: what runs the tests, in each framework.

use super::{Framework, Writer};

/// Seconds of processor time. Tests take milliseconds, so only a hang gets this far.
const TIME_LIMIT: u32 = 2;

impl Writer<'_> {
    pub(super) fn runner(&self, names: &[&str], framework: Framework, resets: Vec<String>) -> String {
        let forks = self.unit.has_state();
        let pages =
            self.unit.interface.register_pages.iter().map(|page| format!("map_registers(0x{page:X});"));
        // A new process starts with fresh stubs.
        let preparation: String = resets
            .into_iter()
            .filter(|_| !forks)
            .chain(pages)
            .chain(self.unit.code.side_effects.reads_environment.then(|| "clear_environment();".into()))
            .chain([format!("limit_time({TIME_LIMIT});")])
            .map(|line| format!("    {line}\n"))
            .collect();
        // It has to come after the code has registered its handlers, in each process that ends.
        let skip = |indent: &str| match self.unit.code.side_effects.has_exit_handlers {
            true => format!("{indent}skip_exit_handlers();\n"),
            false => String::new(),
        };
        let (skip, inner_skip) = (skip("    "), skip("            "));
        let each = |spell: &dyn Fn(&str) -> String| names.iter().map(|name| spell(name)).collect::<String>();
        match framework {
            Framework::Plain | Framework::Gtest => {
                let run = match forks {
                    true => format!(
                        "    int child;\n{skip}    fflush(stdout);\n    child = fork();\n    if (child != 0)\n        return child_passed(child);\n\
                         {preparation}    test();\n{skip}    exit(failed_checks != 0);\n"
                    ),
                    false => format!(
                        "    failed_checks = 0;\n{preparation}    test();\n    limit_time(0);\n    return failed_checks == 0;\n"
                    ),
                };
                let run = format!("\nstatic int run_test(void (*test)(void))\n{{\n{run}}}\n");
                if let [only @ "reproduce"] = names {
                    return format!("{run}\nint main(void)\n{{\n    return !run_test({only});\n}}\n");
                }
                let table = format!(
                    "\n#define NAMED(test) {{#test, test}}\nstatic const struct {{\n    const char *name;\n    void (*run)(void);\n}} all_tests[] = {{\n{}    {{NULL, NULL}},\n}};\n",
                    each(&|name| format!("    NAMED({name}),\n"))
                );
                let entry = if framework == Framework::Plain {
                    PLAIN_MAIN.replace("SKIP\n", &skip)
                } else {
                    GTEST_ENTRY.replace("ENTRY", &self.gtest_entry())
                };
                [run, table, entry].concat()
            }
            Framework::Unity => {
                let hooks = if forks { UNITY_FORKING_HOOKS } else { UNITY_HOOKS };
                let calls = each(&|name| format!("    RUN_TEST({name});\n"));
                format!(
                    "{}\n/* Weak, so that a runner from Ceedling takes its place. */\n__attribute__((weak)) int main(void)\n{{\n    UNITY_BEGIN();\n{calls}    return UNITY_END();\n}}\n",
                    hooks.replace("PREPARE\n", &preparation).replace("SKIP\n", &skip)
                )
            }
            Framework::Cmocka => {
                let table = each(&|name| format!("        cmocka_unit_test_setup({name}, prepare_test),\n"));
                let run = if forks {
                    &CMOCKA_FORKING_RUN.replace("INNER_SKIP\n", &inner_skip).replace("SKIP\n", &skip)
                } else {
                    "    return cmocka_run_group_tests(all_tests, NULL, NULL);\n"
                };
                format!(
                    "\nstatic int prepare_test(void **state)\n{{\n    (void)state;\n{preparation}    return 0;\n}}\n\n\
                     int main(void)\n{{\n    const struct CMUnitTest all_tests[] = {{\n{table}    }};\n{run}}}\n"
                )
            }
        }
    }
}

const PLAIN_MAIN: &str = r#"
/* Runs the tests that are named as arguments, or all of them. */
int main(int argc, char **argv)
{
    int at, argument, ran = 0, failed = 0;
SKIP
    for (at = 0; all_tests[at].name; at++) {
        int chosen = argc < 2, passed;
        for (argument = 1; argument < argc; argument++)
            chosen |= strcmp(argv[argument], all_tests[at].name) == 0;
        if (!chosen)
            continue;
        passed = run_test(all_tests[at].run);
        printf("%s %s\n", passed ? "ok  " : "FAIL", all_tests[at].name);
        fflush(stdout);
        ran++;
        failed += !passed;
    }
    printf("%d tests, %d failed\n", ran, failed);
    return failed != 0 || ran < argc - 1;
}
"#;

const GTEST_ENTRY: &str = r#"
int ENTRY(const char *name)
{
    int at;
    for (at = 0; all_tests[at].name; at++)
        if (strcmp(name, all_tests[at].name) == 0)
            return run_test(all_tests[at].run);
    return 0;
}
"#;

const UNITY_HOOKS: &str =
    "\nvoid setUp(void)\n{\nPREPARE\n}\n\nvoid tearDown(void)\n{\n    limit_time(0);\n}\n";

const UNITY_FORKING_HOOKS: &str = r#"
static int test_process;

void setUp(void)
{
SKIP
    fflush(stdout);
    test_process = fork();
    if (test_process != 0) {
        TEST_ASSERT_TRUE_MESSAGE(child_passed(test_process), "the test's process failed");
        TEST_PASS();
    }
PREPARE
}

void tearDown(void)
{
SKIP
    if (test_process == 0)
        exit(Unity.CurrentTestFailed != 0);
}
"#;

const CMOCKA_FORKING_RUN: &str = "    size_t at;
    int failures = 0;
SKIP
    for (at = 0; at < sizeof all_tests / sizeof all_tests[0]; at++) {
        const struct CMUnitTest one[] = {all_tests[at]};
        int child;
        fflush(stdout);
        child = fork();
        if (child == 0) {
            failures = cmocka_run_group_tests(one, NULL, NULL);
INNER_SKIP
            exit(failures);
        }
        failures += !child_passed(child);
    }
    return failures != 0;
";
