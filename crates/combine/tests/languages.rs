//! What each construct of the model languages means, and what each mistake is told.

use casewright_combine::formats::{Format, Purpose, Syntax, read_model, read_rows, write_table};
use casewright_combine::{Cutoff, Error, Options, Source, Strength, Unobserved, Warnings, check, generate};

struct Made {
    /// Cells are joined by blanks.
    rows: Vec<String>,
    warnings: String,
}

fn make_with(
    text: &str,
    clauses: Option<&str>,
    syntax: &Syntax,
    strength: Option<Strength>,
) -> Result<Made, Error> {
    let mut warnings = Warnings::default();
    let clauses = clauses.map(|clauses| Source::decode("clauses", clauses.as_bytes())).transpose()?;
    let model = read_model(
        &Source::decode("model", text.as_bytes())?,
        clauses.as_ref(),
        syntax,
        &Cutoff::default(),
        &mut warnings,
    )?;
    let suite = generate(&model, &model.rows, &Options { strength, ..Options::default() }, &Unobserved)?;
    let table = String::from_utf8(write_table(&model, &suite, Format::Tsv, &mut warnings)?).unwrap();
    Ok(Made {
        rows: table.lines().skip(1).map(|line| line.replace('\t', " ")).collect(),
        warnings: warnings.take().join("\n"),
    })
}

fn make(text: &str, strength: Option<Strength>) -> Result<Made, Error> {
    make_with(text, None, &Syntax::default(), strength)
}

fn sorted(mut rows: Vec<String>) -> String {
    rows.sort();
    rows.join(", ")
}

/// Every valid row.
fn all_rows(text: &str) -> String {
    sorted(make(text, Some(Strength::Max)).unwrap().rows)
}

#[track_caller]
fn assert_refused(text: &str, parts: &[&str]) {
    let Err(Error::Input(message)) = make(text, None) else { panic!("not refused:\n{text}") };
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} in:\n{message}");
}

/// The number of different settings of `columns`.
fn settings(rows: &[String], columns: &[usize]) -> usize {
    let setting = |row: &String| {
        columns.iter().map(|&column| row.split(' ').nth(column).unwrap().to_owned()).collect::<Vec<_>>()
    };
    rows.iter().map(setting).collect::<std::collections::BTreeSet<_>>().len()
}

#[test]
fn pict_terms_select_the_right_values() {
    let numbers = [
        ("[N] = 1e1", "10"),
        ("[n] <> 16 AND [N] != -1.5", "10, 9"),
        ("[N] < 10", "-1.5, 9"),
        ("[N] >= 10", "0x10, 10"),
        ("[N] NOT IN {9, 10}", "-1.5, 0x10"),
        ("NOT [N] = 9 AND [N] < 10 OR [N] = 16", "-1.5, 0x10"),
        ("if [N] > 9 then [N] = 10 else [N] = 9", "10, 9"),
        ("(\n[N]\n# a comment\n<= 9 )", "-1.5, 9"),
    ];
    for (constraint, expected) in numbers {
        assert_eq!(all_rows(&format!("N: -1.5, 9, 10, 0x10\n{constraint};")), expected, "{constraint}");
    }
    let texts = [
        (r#"[T] < "9""#, "10"),
        (r#"[T] = "ÉTÉ""#, "été"),
        ("[T] = \"e\u{301}te\u{301}\"", "été"),
        (r#"[T] LIKE "?T*""#, "été"),
        (r#"[T] NOT LIKE "??*""#, "9"),
        (r#"[T] = "c:\\\"""#, r#"c:\""#),
    ];
    for (constraint, expected) in texts {
        assert_eq!(all_rows(&format!("T: 9, 10, été, c:\\\"\n{constraint};")), expected, "{constraint}");
    }
}

#[test]
fn a_negative_value_that_is_text_leaves_the_numbers_numbers() {
    assert_eq!(
        all_rows("Low: 9, 100, ~none\nHigh: 20, ~off\n[Low] <= [High] OR IsNegative();"),
        "100 ~off, 9 20, 9 ~off, ~none 20"
    );
    // The text itself is compared as text, as in PICT.
    assert_eq!(all_rows("Low: 9, 100, ~none\nHigh: 20, ~off\n[Low] <= [High];"), "100 ~off, 9 20, 9 ~off");
    assert_eq!(all_rows("Low: 9, 100, ~-\nHigh: 20\nM: ~x, y\n[Low] < [High];"), "9 20 y, 9 20 ~x, ~- 20 y");
    for (constraint, expected) in [
        ("[N] < 20", "9"),
        ("[N] <> 9", "100, ~none"),
        ("[N] IN {100, \"none\"}", "100, ~none"),
        ("[N] < \"20\"", "9"),
        ("[N] NOT LIKE \"n*\"", "100, 9"),
    ] {
        assert_eq!(all_rows(&format!("N: 9, 100, ~none\n{constraint};")), expected, "{constraint}");
    }
}

#[test]
fn numbers_are_exact_and_one_that_matches_two_values_gets_a_warning() {
    let ids = "Id: 9007199254740992, 9007199254740993\n";
    assert_eq!(all_rows(&format!("{ids}[Id] <> 9007199254740993;")), "9007199254740992");
    assert_eq!(
        all_rows(&format!("{ids}Top: 0x20000000000001\n[Id] < [Top];")),
        "9007199254740992 0x20000000000001"
    );

    let versions = "V: 1.2, 1.9, 1.20\nW: 1.2, 5\n";
    for constraint in ["[V] = 1.2", "[V] NOT IN {1.20}", "[V] >= 1.2", "[W] = [V]"] {
        let warnings = make(&format!("{versions}{constraint};"), None).unwrap().warnings;
        assert!(warnings.contains("`1.2` and `1.20` of `V` are the same number"), "{constraint}: {warnings}");
    }
    assert_eq!(all_rows(&format!("{versions}[V] = \"1.20\";")), "1.20 1.2, 1.20 5");
}

#[test]
fn a_list_with_another_separator_is_refused_unless_it_is_meant() {
    for list in ["x; y; z", "x;y", "0,5; 1,5", "x\ty", "甲，乙"] {
        assert_refused(&format!("B: 1, 2\nA: {list}"), &["model:2:4", "`A` are separated by", "--separator"]);
        assert_refused(&format!("[Parameter]\nA (enum): {list}"), &["`A` are separated by"]);
    }
    assert_eq!(all_rows("Type: text/html; charset=utf-8\nMark: ;"), "text/html; charset=utf-8 ;");
    let syntax = Syntax { separator: Some(','), ..Syntax::default() };
    assert_eq!(make_with("Path: bin;lib", None, &syntax, None).unwrap().rows, ["bin;lib"]);
}

#[test]
fn values_that_tsv_would_merge_are_refused() {
    assert_refused("A: x y, x\ty", &["TSV cannot tell"]);
}

#[test]
fn acts_lists_may_end_with_a_comma() {
    let model = "[Parameter]\na (int): 0,1,\nb (boolean): true, ,\nc (enum): x ,\n[Relation]\nR1: (a, b, 2,)";
    assert_eq!(all_rows(model), "0 true x, 1 true x");
    assert_refused("[Parameter]\na (int): 0,,1", &["expected a value"]);
    assert_refused("[Parameter]\na (int): ,", &["expected a value"]);
}

#[test]
fn pict_parameter_lines() {
    assert_eq!(all_rows("A, 1, 2"), "1, 2");
    assert_eq!(all_rows("Time: 10:30, f(2), g(0), h(x)"), "10:30, f, g(0), h(x)");
    assert_eq!(all_rows("Iface: a[0], a[1]"), "a[0], a[1]");
    assert_eq!(all_rows("If set: x\nNot: y"), "x y");
    assert_eq!(all_rows("A: 1, ~2\nB: <a>, <none>"), "1 1, 1 <none>, 1 ~2, ~2 1, ~2 <none>");
    assert_eq!(all_rows("A: x|y\nB: 1, 2, 3").matches('x').count(), 2);
    assert_eq!(all_rows("A: 1, ~x|y\nB: 1, 2").matches("~y").count(), 1);
}

#[test]
fn pict_syntax_can_be_changed() {
    let syntax =
        Syntax { separator: Some(';'), alias_separator: '/', negative_prefix: '!', is_case_sensitive: true };
    let made = make_with("A: 1,5; !x/y\na: p; P\n[a] = \"P\";", None, &syntax, None).unwrap();
    assert_eq!(sorted(made.rows), "!x P, 1,5 P");
}

#[test]
fn weights_decide_the_cells_that_coverage_leaves_free() {
    let values = (0..40).map(|value| value.to_string()).collect::<Vec<_>>().join(", ");
    let rows = make(&format!("A: {values}\nB: rare, common (100)"), Some(Strength::Of(1))).unwrap().rows;
    assert_eq!(rows.len(), 40);
    assert!((1..=4).contains(&rows.iter().filter(|row| row.ends_with("rare")).count()), "{rows:?}");
}

#[test]
fn a_submodel_has_few_settings_and_a_strength_of_ones_own_does_not() {
    let rest = "D: 1, 2, 3\nE: 1, 2, 3\n";
    let grouped = make(&format!("A: 1, 2\nB: 1, 2\nC: 1, 2\n{rest}{{ A, B, C }} @ 2"), None).unwrap().rows;
    assert_eq!(
        (grouped.len(), settings(&grouped, &[0, 1, 2]), settings(&grouped, &[0, 1, 2, 3])),
        (12, 4, 12)
    );
    let raised = make(&format!("A @ 3: 1, 2\nB @ 3: 1, 2\nC @ 3: 1, 2\n{rest}"), None).unwrap().rows;
    assert_eq!((raised.len(), settings(&raised, &[0, 1, 2])), (9, 8));
    assert_eq!(make("A: 1, 2\nB: 1, 2\nC @ 1: 1, 2, 3, 4", None).unwrap().rows.len(), 4);
}

#[test]
fn a_relation_asks_for_values_even_where_they_lie_in_a_submodel() {
    let source = |text: &str| Source::decode("file", text.as_bytes()).unwrap();
    let mut warnings = Warnings::default();
    let mut model = read_model(
        &source("A: 1, 2\nB: 1, 2\nC: 1, 2\n{ A, B } @ 2"),
        None,
        &Syntax::default(),
        &Cutoff::default(),
        &mut warnings,
    )
    .unwrap();
    model.add_relation("B,C").unwrap();
    let rows = read_rows(&source("A,B,C\n1,1,1\n1,2,2\n2,1,2\n2,2,1"), &model, Purpose::Check, &mut warnings)
        .unwrap();
    assert!(check(&model, &rows, Some(Strength::Of(1))).unwrap().is_complete());
}

#[test]
fn results_show_what_the_constraints_decide_and_each_that_they_can() {
    let model = r#"A: 1, 2
        B: 1, 2
        C: 1, 2
        $R: low, high, never
        IF [A] = 1 AND [B] = 1 AND [C] = 1 THEN [$R] = "low";
        IF [A] = 2 AND [B] = 2 AND [C] = 2 THEN [$R] = "high";"#;
    let rows = make(model, None).unwrap().rows;
    let decided = rows.iter().filter(|row| !row.ends_with('?')).cloned().collect();
    assert_eq!((rows.len(), sorted(decided).as_str()), (5, "1 1 1 low, 2 2 2 high"));
}

#[test]
fn doubtful_pict_models_get_warnings() {
    let cases = [
        ("OS: Linux, Windows\n[OS] <> \"Linus\";", "did you mean `Linux`?"),
        ("OS: Linux | GNU, Windows\n[OS] <> \"GNU\";", "its first name, `Linux`"),
        (
            "A: 1, 2\nB: 1, 2\nIF [A] = 2 THEN [B] = 2;\n[B] = 1;",
            "`A` can never be `2`, because of the constraints on lines 3 and 4",
        ),
        ("A: 1, 2,", "has an empty value"),
        ("A: 1, 2, 1", "repeats the value `1`"),
        ("Rate: 0,5, 1,25", "a comma between digits"),
        ("A: x, y;", "does not separate or end values"),
        ("A: x\u{a0}y, z", "no-break"),
        ("A: 1, 2 # note", "a comment needs a line of its own"),
        ("A: <Sizes>\nSizes: 1, 2", "define it earlier"),
    ];
    for (model, expected) in cases {
        let warnings = make(model, None).unwrap().warnings;
        assert!(warnings.contains(expected), "{expected} in:\n{warnings}");
    }
    assert_eq!(
        make("A: 1, <none>\nB: x, y\nIF [B] = \"x\" THEN [A] = \"1\"; # note", None).unwrap().warnings,
        ""
    );
}

#[test]
fn mistakes_in_pict_models_are_located_and_explained() {
    let head = "Browser: Edge, Safari\nSize: 1, 2\n";
    let cases: [(&str, &[&str]); 14] = [
        ("IF [Size] = 1 THEN [Brwoser] = \"Edge\";", &["model:3:20", "did you mean `Browser`?"]),
        ("{ Size, Browsr } @ 2", &["model:3:9", "did you mean `Browser`?"]),
        ("{ Size, Browser } @ 3", &["strength 3 is more than"]),
        ("[Size] = \"1\";", &["model:3:10", "without quotes"]),
        ("[Browser] = Edge;", &["write `\"Edge\"` in quotes"]),
        ("[Browser] = “Edge”;", &["straight double quotes"]),
        ("[Browser] < [Size];", &["cannot be compared"]),
        ("[Size] = 1\n[Size] = 2;", &["model:3:11", "expected `;`"]),
        ("IF [Size] = 1 [Size] = 2;", &["expected THEN"]),
        ("IF Browser IN {\"Edge\", \"Safari\"} THEN Size = 1;", &["square brackets"]),
        ("[Browser] = \"c:\\d\";", &["backslash"]),
        ("size: 3", &["already a parameter `Size`"]),
        ("Bad: ~1, ~2", &["only negative values"]),
        ("Port: 80,\n  8080, 8443", &["model:4:3", "continue the one above"]),
    ];
    for (tail, parts) in &cases {
        assert_refused(&format!("{head}{tail}"), parts);
    }
    assert_refused("# nothing\n", &["no parameters"]);
}

#[test]
fn a_contradiction_names_only_the_constraints_that_clash() {
    let fillers = "[C] > 0;\n".repeat(8);
    let model =
        format!("A: 1, 2\nB: 1, 2\nC: 1, 2\n[A] = 1;\n{fillers}IF [A] = 1 THEN [B] = 1;\n{fillers}[B] = 2;");
    assert_refused(&model, &["these 3 constraints", " 4 | [A] = 1;", "13 | IF [A]", "22 | [B] = 2;"]);
}

#[test]
fn models_past_a_limit_are_refused_with_the_figure() {
    let wide = |count: usize, values: &str| {
        (0..count).map(|index| format!("P{index}: {values}\n")).collect::<String>()
    };
    let refusal = |model: String, strength| make(&model, Some(strength)).err().unwrap().to_string();
    assert!(refusal(wide(200, "1, 2"), Strength::Of(4)).contains("1,034,959,200 combinations"));
    assert!(refusal(wide(30, "1, 2"), Strength::Max).contains("1,073,741,824 rows"));
    assert_refused(&wide(5001, "1"), &["more than 5000 parameters"]);
    assert_refused(&format!("A: 1\n{}[A] = 1;", "NOT (".repeat(100_000)), &["nested more than 100"]);
    assert_refused(
        &format!("[Parameter]\na (int): 1\n[Constraint]\n{}a", "(-".repeat(100_000)),
        &["nested more than 100"],
    );
    // The limit is on the valid rows, which here are few.
    let chain: String = (1..30).map(|index| format!("[P{}] <= [P{index}];\n", index - 1)).collect();
    assert_eq!(make(&(wide(30, "1, 2") + &chain), Some(Strength::Max)).unwrap().rows.len(), 31);
}

const ACTS: &str = "[System]\nName: x\n\n[Parameter]\n-- a comment\na (int): 0, 2, 3\nb(boolean):TRUE,false\ne (enum) : x, 7\n";

#[test]
fn acts_expressions_select_the_right_rows() {
    let cases = [
        ("a * 2 + 1 = 5 && b && e = \"x\"", "2 TRUE x"),
        ("C1: 6 / a == 2 && !b && e != x", "3 false 7"),
        ("-a - -1 < -1 && b = false && e = 7", "3 false 7"),
        ("a % 2 = 1 && (b => e = \"x\") && (b || e != \"x\")", "3 TRUE x, 3 false 7"),
        ("!(a > 0 => b => e = x)", "2 TRUE 7, 3 TRUE 7"),
        ("b = (a >= 3) && b != \"false\"", "3 TRUE 7, 3 TRUE x"),
    ];
    for (constraint, expected) in cases {
        assert_eq!(all_rows(&format!("{ACTS}[Constraint]\n{constraint}")), expected, "{constraint}");
    }
}

#[test]
fn a_long_acts_sum_stays_small() {
    let parameters: String = (0..20).map(|index| format!("p{index} (int): 0, 1, 2\n")).collect();
    let sum = (0..20).map(|index| format!("p{index}")).collect::<Vec<_>>().join(" + ");
    assert_eq!(
        make(&format!("[Parameter]\n{parameters}[Constraint]\n{sum} = 1"), Some(Strength::Max))
            .unwrap()
            .rows
            .len(),
        20
    );
}

#[test]
fn acts_relations_and_test_sets_are_honoured() {
    let rows = make(&format!("{ACTS}[Relation]\nR1 : (a, b, e, 3)\n[Test Set]\ne, a, b\n7, 3, *"), None)
        .unwrap()
        .rows;
    assert_eq!(rows.len(), 12);
    assert!(rows[0].starts_with('3') && rows[0].ends_with('7'), "{rows:?}");
}

#[test]
fn mistakes_in_acts_models_are_located_and_explained() {
    let cases: [(&str, &[&str]); 7] = [
        ("[Constraints]", &["model:9:2", "did you mean `Constraint`?"]),
        ("[Constraint]\naa > 1", &["model:10:1", "did you mean `a`?"]),
        ("[Constraint]\ne = xx", &["neither a parameter nor a value"]),
        ("[Constraint]\na + b > 1", &["model:10:5", "expected a whole number"]),
        ("[Constraint]\na * 9223372036854775807 > 1", &["64 bits"]),
        ("[Relation]\nR1: (a, q, 2)", &["no parameter `q`"]),
        ("f (int): 1, 1.5", &["model:9:13", "whole number"]),
    ];
    for (tail, parts) in &cases {
        assert_refused(&format!("{ACTS}{tail}"), parts);
    }
}

#[test]
fn casa_numbers_its_values_straight_through_and_names_its_strength() {
    let casa = |clauses| make_with("3\n3\n2 2 2\n", Some(clauses), &Syntax::default(), None);
    assert_eq!(sorted(casa("2\n2\n- 0 - 2\n1\n+ 5\n").unwrap().rows), "0 1 1, 1 0 1, 1 1 1");
    assert_eq!(casa("0").unwrap().rows.len(), 8);
    assert!(casa("1\n1\n- 6\n").err().unwrap().to_string().contains("clauses:3:1"));
    assert_refused("2\n3\n2 2\n", &["expected a parameter's number of values"]);
}

/// Cutting a model short anywhere gives a table or a message, never a panic or an internal error.
#[test]
fn damaged_models_never_crash() {
    for model in [
        include_str!("../../../examples/combine/serial.pict"),
        include_str!("../../../examples/combine/uploads.acts.txt"),
    ] {
        let model = model.replace("none", "né");
        for (at, character) in model.char_indices() {
            for text in [model[..at].to_owned(), [&model[..at], &model[at + character.len_utf8()..]].concat()]
            {
                let made = make(&text, Some(Strength::Of(1)));
                assert!(!matches!(made, Err(Error::Internal(_))), "{text}");
            }
        }
    }
}
