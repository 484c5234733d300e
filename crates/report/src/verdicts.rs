//! What `worst` and `falsify` say on a terminal.

use crate::answers::{AtSize, Falsification, HotLine, Input, Worst};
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

/// The name of a cost, with its unit where that is another word.
fn in_units(cost: &str) -> String {
    if matches!(cost, "heap" | "stack") { format!("{cost} bytes") } else { cost.into() }
}

fn indented_code(code: &str, rest_is_in: &str) -> String {
    let lines: Vec<&str> = code.lines().collect();
    let mut text: String = lines.iter().take(MAX_CODE_LINES).map(|line| format!("  {line}\n")).collect();
    if lines.len() > MAX_CODE_LINES {
        text += &format!("  and {} more lines in {rest_is_in}\n", lines.len() - MAX_CODE_LINES);
    }
    text
}

fn aborted_call(worst: &Worst) -> Option<String> {
    let call = worst.sizes.iter().rev().find_map(|at| at.aborted.as_ref())?;
    let cost = match call.cost {
        Some(cost) => format!("after {} {}", grouped(cost), in_units(worst.costs.first()?)),
        None => "and costs more than can be measured".into(),
    };
    Some(format!(
        "\nA costlier input ends in a fault ({}) {cost}\n{}",
        call.cause,
        indented_code(&call.code, "report.json")
    ))
}

fn limit_verdict(worst: &Worst) -> Option<String> {
    let limit = format!("the limit of {} {}", grouped(worst.limit?), in_units(worst.costs.first()?));
    Some(if worst.exceeds_limit {
        format!("An input exceeds {limit}.\n")
    } else if worst.interrupted {
        format!("The search was interrupted, so there is no verdict on {limit}.\n")
    } else {
        format!("No input was seen to exceed {limit}.\n")
    })
}

fn costs_table(worst: &Worst) -> String {
    let titles = worst.costs.iter().flat_map(|cost| [in_units(cost), "typical".into()]);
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
    if worst.costs.iter().any(|cost| cost == "instructions") {
        let target = worst.target.as_deref().unwrap_or("the host");
        text += &format!("  The instructions are an estimate for {target}.\n");
    }
    if let Some((size, input)) = worst.sizes.last().and_then(|at| Some((at.size, at.inputs.first()?))) {
        text += &format!("\nThe input at size {size}\n");
        text += &indented_code(&input.code, &input.test);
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
        let row = |hot: &HotLine| {
            vec![grouped(hot.instructions.unwrap_or(hot.steps)), format!("line {}", hot.line)]
        };
        let rows: Vec<Vec<String>> = input.hottest.iter().map(row).collect();
        if let Some(hottest) = input.hottest.first() {
            let unit = if hottest.instructions.is_some() { "instructions" } else { "steps" };
            text += &format!("\nIts hottest lines, in {unit}\n");
            text.extend(
                table(&rows)
                    .lines()
                    .zip(&input.hottest)
                    .map(|(start, hot)| format!("{start}  {}\n", shown(&hot.text))),
            );
        }
    }
    text.extend(aborted_call(worst));
    text += &format!(
        "\nThis is {bound} bound on the {word} case from {} runs, and no proof.\n",
        grouped(unit.runs)
    );
    text.extend(limit_verdict(worst));
    let files: Vec<&str> = unit.test_file.iter().chain(&worst.plot).map(String::as_str).collect();
    text + &format!("Wrote {}.\n", files.join(" and "))
}

pub fn falsification(unit: &Unit, result: &Falsification) -> String {
    let Some(violation) = &result.violation else {
        if result.interrupted {
            let runs = grouped(unit.runs);
            return format!(
                "The search was interrupted after {runs} runs of {}, so there is no verdict.\n",
                result.function
            );
        }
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
    let what = match (&violation.fault, violation.assertion_line) {
        (Some(fault), _) => {
            let place = fault.line.map_or(String::new(), |line| format!(" at {}:{line}", unit.file));
            format!("A fault ({}{place}) is caused", fault.kind)
        }
        (None, Some(line)) => format!("The assertion at {}:{line} fails", unit.file),
        (None, None) => format!("`{}` is broken", shown(result.property.as_deref().unwrap_or_default())),
    };
    let when = match (result.steps, violation.steps) {
        (Some(_), 0) => "before the first step".into(),
        (Some(_), steps) => format!("at step {steps}"),
        (None, 1) => format!("by a call of {}", result.function),
        (None, calls) => format!("by call {calls} of {}", result.function),
    };
    let values: String =
        violation.values.iter().map(|(name, value)| format!("  {} = {value}\n", shown(name))).collect();
    let later = violation
        .known_after
        .map_or(String::new(), |steps| format!("  It takes {steps} steps in all to show this.\n"));
    format!(
        "{what} {when}.\n{values}{later}{}\nWrote the failing test {}, the trace {} and its plot {}, after {} runs.\n",
        needs(&violation.needs),
        unit.test_file.as_deref().unwrap_or_default(),
        violation.trace,
        violation.plot,
        grouped(unit.runs)
    )
}
