//! Units that need something of a project's other files, and trouble in those that must not cost the suite.

use crate::support::{Folder, Generated, generate_with, missed_goals};

fn generate(header: &str, unit: &str, other: &str) -> Generated {
    let with_header = |text: &str| format!("#include \"lib.h\"\n{text}");
    let files = [("lib.h", header), ("unit.c", &with_header(unit)), ("other.c", &with_header(other))];
    generate_with(&files, &["--link", "other.c", "--runs", "20000", "--criteria", "branch"], &["other.c"])
}

/// A folder with a compilation database of its C files.
fn project(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    let sources = files.iter().map(|(name, _)| name).filter(|name| name.ends_with(".c"));
    let entry = |name| serde_json::json!({"directory": folder.path(""), "file": name, "command": "cc -c"});
    folder.write("compile_commands.json", serde_json::Value::from_iter(sources.map(entry)).to_string());
    folder
}

#[test]
fn a_linked_result_is_made_up_only_where_the_real_function_never_gives_it() {
    let generated = generate(
        "struct peer { int age; }; int peer_find(int id, struct peer **found); int is_even(int n);",
        "int peer_age(int id) { struct peer *peer; return peer_find(id, &peer) != 0 ? -1 : peer->age > 9 ? 1 : 0; }
         int parity(int n) { return is_even(n) ? 2 : 1; }",
        "int peer_find(int id, struct peer **found) { (void)found; return id | 1; } int is_even(int n) { return n % 2 == 0; }",
    )
    .covers_all()
    .finds(&[])
    .says("ANSWER(peer_find_stub.returns, 0);")
    .says("It takes a made-up result of a function from another file.");

    assert!(!generated.suite.contains("is_even_stub"), "{}", generated.suite);
}

#[test]
fn callbacks_in_a_linked_variable_are_set() {
    generate(
        "struct hooks { int (*load)(int key); }; extern struct hooks hooks;",
        "int is_known(int key) { return hooks.load && hooks.load(key) == 7; }",
        "struct hooks hooks;",
    )
    .covers_all()
    .says("hooks = (struct hooks){.load = ");
}

#[test]
fn a_setter_with_init_in_its_name_makes_no_object() {
    generate(
        "struct pipe { char *room; int mode; }; struct pipe *pipe_create(const char *version); void pipe_init_mode(struct pipe *pipe, int mode);",
        "int pipe_put(struct pipe *pipe, char byte) { pipe->room[0] = byte; return pipe->mode ? 1 : 0; }",
        "#include <string.h>
         struct pipe *pipe_create(const char *version) {
             static char room[1]; static struct pipe pipe = {room, 0};
             return strcmp(version, \"2.4\") ? 0 : &pipe;
         }
         void pipe_init_mode(struct pipe *pipe, int mode) { pipe->mode = mode; }",
    )
    .covers_all()
    .finds(&[])
    .says("pipe_create(\"2.4\")");
}

#[test]
fn a_constructor_may_make_a_harmless_system_call_and_no_test_joins_a_thread() {
    let generated = generate(
        "int page_size(void); void wait_for(unsigned long thread);",
        "int pages(unsigned char bytes) { if (bytes == 7) wait_for(0); return bytes / page_size(); }",
        "#include <fcntl.h>\n#include <pthread.h>
         static int size = 16;
         __attribute__((constructor)) static void read_settings(void) { if (open(\"absent\", O_RDONLY) >= 0) size = 64; }
         int page_size(void) { return size; }
         void wait_for(unsigned long thread) { pthread_join(thread, 0); }",
    );

    assert_eq!(missed_goals(&generated.unit), ["bytes == 7 is true"]);
}

#[test]
fn handles_come_from_files_that_the_unit_never_calls() {
    let folder = project(&[
        (
            "lib.h",
            "typedef struct book book; typedef struct { const void *at; const book *owner; } word;
             book *book_parse(const char *text); word book_last(const book *self); void book_delete(book *self);",
        ),
        ("unit.c", "#include \"lib.h\"\nint follows_star(word w) { return ((const char *)w.at)[-1] == '*' ? 1 : 0; }"),
        (
            "book.c",
            "#include \"lib.h\"\n#include <stdlib.h>
             struct book { char text[2]; };
             book *book_parse(const char *text) { book *made = calloc(1, sizeof *made); if (made) made->text[0] = *text; return made; }
             word book_last(const book *self) { return (word){self->text + 1, self}; }
             void book_delete(book *self) { free(self); }",
        ),
    ]);

    folder.generate(&["unit.c", "-p", ".", "--runs", "10000", "--criteria", "branch"]).ok();

    assert_eq!(missed_goals(&folder.report()["units"][0]), [""; 0]);
    folder.holds("out/test_unit.c", "word w = book_last(");
    folder.run_as_told("out/test_unit.c").ok();
}

#[test]
fn a_project_file_that_cannot_run_is_replaced_by_stubs() {
    let folder = project(&[
        ("unit.c", "int speed(void);\nint is_fast(void) { return speed() > 90 ? 1 : 0; }"),
        (
            "board.c",
            "int speed(void) { return 1; }\n__attribute__((constructor)) static void boot(void) { *(volatile int *)8 = 1; }",
        ),
    ]);

    folder.brief(&["unit.c", "-p", "."]).ok().warns("stubs stand in for");

    assert_eq!(missed_goals(&folder.report()["units"][0]), [""; 0]);
    folder.run_as_told("out/test_unit.c").ok();
    folder.brief(&["unit.c", "-p", "."]).ok();
}
