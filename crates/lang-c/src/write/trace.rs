//! The statements by which a failing test prints its trace.

use crate::worker::question::property::{Formula, Property};

/// A row of a trace starts with this word.
pub const ROW: &str = "cw_row";
/// A line that starts with this word has the truth of each of a property's samples at one step.
pub const SAMPLES: &str = "cw_samples";
pub const TRACING: &str = "
#define CW_SHOW(x) printf(\" %.17g\", (double)__builtin_choose_expr(__builtin_classify_type(x) == 5, !!(x), (x)))
";

/// A value to print in each row of a trace.
pub struct Column {
    pub title: String,
    pub code: String,
    /// The sides of one comparison share this.
    pub group: usize,
}

/// The inputs that are given, the result, and the terms of the property that are safe to evaluate at any time.
pub fn columns(inputs: Vec<(String, String)>, has_result: bool, claimed: &Property) -> Vec<Column> {
    let own = inputs.into_iter().chain(has_result.then(|| ("result".into(), "result".into())));
    let mut all: Vec<Column> =
        own.zip(0..).map(|((title, code), group)| Column { title, code, group }).collect();
    for (atom, number) in claimed.formula.iter().flat_map(Formula::atoms).zip(0..) {
        let safe_arrows = usize::from(claimed.scenario.is_some());
        if number > 0 && atom.iter().any(|term| term.is_risky || term.arrows > safe_arrows) {
            continue;
        }
        let known = all.iter().find(|column| column.title == atom[0].written);
        let group =
            known.map_or(all.iter().map(|column| column.group + 1).max().unwrap_or(0), |column| column.group);
        for term in atom {
            let is_new = all.iter().all(|column| column.title != term.written || column.group != group);
            all.extend(is_new.then(|| Column {
                title: term.written.clone(),
                code: term.code.clone(),
                group,
            }));
        }
    }
    all
}

/// The statement that prints a step's line of [`SAMPLES`].
pub fn samples(property: &Formula) -> String {
    let truths: String =
        property.samples().iter().map(|sample| format!("CW_SHOW(!!({}));", sample.to_c())).collect();
    format!("printf(\"\\n{SAMPLES}\"); {truths} puts(\"\");")
}

/// The inputs are printed before the call, so that a row shows them even if an assertion ends it.
pub fn row(columns: &[Column], inputs: usize) -> [String; 2] {
    let show = |columns: &[Column]| {
        columns.iter().map(|column| format!("CW_SHOW({});", column.code)).collect::<String>()
    };
    [
        format!("printf(\"\\n{ROW}\"); {} puts(\"\"); fflush(stdout);", show(&columns[..inputs])),
        format!("printf(\"\\n{ROW}+\"); {} puts(\"\");", show(&columns[inputs..])),
    ]
}
