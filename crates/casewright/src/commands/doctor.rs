//! `casewright doctor`: names what is missing, and proves that the rest works by building a worker.

use casewright_lang_c::{Toolchain, diagnose, try_worker};

use crate::exit::{Ending, Verdict};
use crate::messages::print;

pub fn run() -> Ending {
    let mut parts = diagnose();
    if parts.iter().all(|(_, state)| state.is_ok()) {
        let state = Toolchain::find().and_then(try_worker).map(|confinement| match confinement.lack() {
            None => "run, confined by Landlock and seccomp".into(),
            Some(lack) => format!("run, but {lack}"),
        });
        parts.push(("workers", state.map_err(|error| error.to_string())));
    }
    let line = |(part, state): &(&str, Result<String, String>)| match state {
        Ok(found) => format!("ok       {part:11} {found}\n"),
        Err(problem) => format!("MISSING  {part:11} {problem}\n"),
    };
    print(parts.iter().map(line).collect::<String>().as_bytes())?;
    match parts.iter().all(|(_, state)| state.is_ok()) {
        true => Ok(Verdict::Passed),
        false => Err(anyhow::anyhow!("the toolchain is not complete").into()),
    }
}
