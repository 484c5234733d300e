//! What `worst` and `falsify` say on a terminal.

use crate::answers::{AtSize, Falsification, Input, Worst};
use crate::format::Unit;
use crate::summary::shown;

const MAX_CODE_LINES: usize = 16;

fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

fn time(input: &Input) -> String {
    input
        .nanoseconds
        .map_or("-".into(), |nanoseconds| format!("{:.1?}", std::time::Duration::from_nanos(nanoseconds)))
}

fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        row.iter()
            .enumerate()
            .map(|(column, cell)| format!("  {cell:>0$}", width(column)))
            .collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_string() + "\n").collect()
}

fn needs(needs: &[String]) -> String {
    if needs.is_empty() { String::new() } else { format!("  It takes {}.\n", needs.join(", and ")) }
}

fn costs_table(worst: &Worst) -> String {
    let titles = worst.costs.iter().flat_map(|cost| {
        [if cost == "steps" { cost.clone() } else { format!("{cost} bytes") }, "typical".into()]
    });
    let mut rows =
        vec![["size".to_string()].into_iter().chain(titles).chain(["time at -O2".into()]).collect()];
    let row = |at: &AtSize, input: &Input| {
        let cell = |cost: Option<&u64>, over: bool| {
            cost.map_or("-".into(), |&cost| format!("{}{}", if over { "over " } else { "" }, grouped(cost)))
        };
        let cells = worst.costs.iter().flat_map(|cost| {
            [cell(input.costs.get(cost), input.unfinished), cell(at.typical.get(cost), false)]
        });
        [at.size.to_string()].into_iter().chain(cells).chain([time(input)]).collect()
    };
    rows.extend(worst.sizes.iter().flat_map(|at| at.inputs.iter().map(|input| row(at, input))));
    table(&rows)
}

pub fn worst(unit: &Unit, worst: &Worst) -> String {
    let (word, bound) = if worst.best { ("best", "an upper") } else { ("worst", "a lower") };
    let mut text =
        format!("The {word} observed cost of {} in {}\n{}", worst.function, unit.file, costs_table(worst));
    if worst.sizes.iter().any(|at| at.inputs.len() > 1) {
        text += "  Of the rows for one size, none beats another in every cost.\n";
    }
    text.extend(worst.growth.iter().map(|(cost, growth)| format!("  The growth of {cost} is {growth}.\n")));
    if let Some((size, input)) = worst.sizes.last().and_then(|at| Some((at.size, at.inputs.first()?))) {
        text += &format!("\nThe input at size {size}\n");
        let lines: Vec<&str> = input.code.lines().collect();
        text.extend(lines.iter().take(MAX_CODE_LINES).map(|line| format!("  {line}\n")));
        if lines.len() > MAX_CODE_LINES {
            text += &format!("  and {} more lines in {}\n", lines.len() - MAX_CODE_LINES, input.test);
        }
        text += &needs(&input.needs);
        text.extend(input.growth.iter().map(|(name, growth)| {
            format!("  With the length of `{name}` alone, the growth of its steps is {growth}.\n")
        }));
        if input.unfinished {
            text += if input.growth.is_empty() {
                "  The call was stopped, and may never end.\n"
            } else {
                "  The call was stopped.\n"
            };
        }
        let rows: Vec<Vec<String>> =
            input.hottest.iter().map(|hot| vec![grouped(hot.steps), format!("line {}", hot.line)]).collect();
        if !rows.is_empty() {
            text += "\nIts hottest lines, in steps\n";
            text.extend(
                table(&rows)
                    .lines()
                    .zip(&input.hottest)
                    .map(|(start, hot)| format!("{start}  {}\n", shown(&hot.text))),
            );
        }
    }
    text += &format!(
        "\nThis is {bound} bound on the {word} case from {} runs, and no proof.\n",
        grouped(unit.runs)
    );
    if let Some(limit) = worst.limit {
        text += &format!(
            "{} the limit of {}.\n",
            if worst.exceeds_limit { "An input exceeds" } else { "No input was seen to exceed" },
            grouped(limit)
        );
    }
    let files: Vec<&str> = unit.test_file.iter().chain(&worst.plot).map(String::as_str).collect();
    text + &format!("Wrote {}.\n", files.join(" and "))
}

pub fn falsification(unit: &Unit, result: &Falsification) -> String {
    let Some(violation) = &result.violation else {
        let margin = match result.margin {
            Some(margin) if margin < f64::MIN_POSITIVE * 2.0 => {
                "The smallest margin was 0: a run held exactly on the edge.\n".into()
            }
            Some(margin) => format!("The smallest margin was {}.\n", crate::plot::short(margin)),
            None => String::new(),
        };
        return format!(
            "No violation was found in {} runs of {}. This is no proof.\n{margin}",
            grouped(unit.runs),
            result.function
        );
    };
    let what = match violation.assertion_line {
        Some(line) => format!("The assertion at {}:{line} fails", unit.file),
        None => format!("`{}` is broken", shown(result.property.as_deref().unwrap_or_default())),
    };
    let when = match (result.steps, violation.steps) {
        (Some(_), steps) => format!("at step {steps}"),
        (None, 1) => format!("by a call of {}", result.function),
        (None, calls) => format!("by call {calls} of {}", result.function),
    };
    let values: String =
        violation.values.iter().map(|(name, value)| format!("  {} = {value}\n", shown(name))).collect();
    format!(
        "{what} {when}.\n{values}{}\nWrote the failing test {}, the trace {} and its plot {}, after {} runs.\n",
        needs(&violation.needs),
        unit.test_file.as_deref().unwrap_or_default(),
        violation.trace,
        violation.plot,
        grouped(unit.runs)
    )
}
