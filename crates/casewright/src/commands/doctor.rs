//! `casewright doctor`: names what is missing, and proves that the rest works by building a worker.

use std::sync::Arc;

use casewright_exec::Scratch;
use casewright_lang_c::{
    Analysis, Confinement, Contracts, Flags, Operators, Request, SourceFile, Toolchain, Worker, diagnose,
};

use crate::confinement::missing_confinement;
use crate::exit::{Ending, Failure, Verdict};
use crate::files::print;

pub fn run() -> Ending {
    let mut parts = diagnose();
    if parts.iter().all(|(_, state)| state.is_ok()) {
        let described = |confinement: Confinement| {
            let missing = missing_confinement(confinement);
            if missing.is_empty() {
                "run, confined by Landlock and seccomp".into()
            } else {
                format!("run, but {}", missing.join("; "))
            }
        };
        parts.push(("workers", try_worker().map(described).map_err(|failure| failure.to_string())));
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

fn try_worker() -> Result<Confinement, Failure> {
    let (toolchain, work) = (Toolchain::find()?, Scratch::new()?);
    let path = work.path.join("sample.c");
    std::fs::write(&path, "int is_negative(int n) { return n < 0; }\n")?;
    let request = Request {
        unit: SourceFile { path, flags: Flags::default() },
        links: Vec::new(),
        functions: &[],
        excluded: &[],
        contracts: &Contracts::new(),
        setup: &[],
        stubs: Vec::new(),
        samples: &[],
        criteria: &[],
        operators: Operators::default(),
        jobs: 2,
        output: &work.path,
    };
    let analysis = Analysis::new(&toolchain, &request, &work.path)?;
    let built = analysis.build_worker(&toolchain, request.jobs)?;
    Ok(Worker::start(Arc::clone(&analysis.program), &built.program)?.confinement())
}
