//! Maps a worker's code addresses back to lines.

use std::path::PathBuf;
use std::process::Command;

use casewright_model::Fault;

use crate::build::BuiltWorker;
use crate::toolchain::run;

/// Where a fault happens.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
    pub function: String,
}

impl BuiltWorker {
    /// The innermost line of the unit on the way to each fault. There is none if a test only misused a helper.
    pub fn locate(&self, faults: &[Fault]) -> Vec<Option<Place>> {
        let addresses = faults.iter().flat_map(|fault| fault.places).map(|address| format!("{address:#x}"));
        let mut command = Command::new("addr2line");
        let listing = run(command.args(["-a", "-f", "-i", "-e"]).arg(&self.program.path).args(addresses))
            .map(|output| output.stdout);
        let mut stacks: Vec<Vec<Place>> = Vec::new();
        let listing = listing.unwrap_or_default();
        let mut lines = listing.lines();
        while let Some(line) = lines.next() {
            match stacks.last_mut().filter(|_| !line.starts_with("0x")) {
                None => stacks.push(Vec::new()),
                Some(stack) => {
                    let (file, number) =
                        lines.next().and_then(|place| place.rsplit_once(':')).unwrap_or_default();
                    let number = number.split(' ').next().and_then(|number| number.parse().ok()).unwrap_or(0);
                    stack.push(Place { file: file.into(), line: number, function: line.into() });
                }
            }
        }
        let unit = self.unit.canonicalize().ok();
        let place = |index: usize| {
            let mut frames = stacks.iter().skip(2 * index).take(2).flatten();
            frames.find(|place| place.file.canonicalize().ok() == unit).map(|place| {
                // Code that the optimiser merged from several lines has none.
                let start = self.function_lines.get(&place.function).filter(|_| place.line == 0);
                Place { file: self.unit.clone(), line: *start.unwrap_or(&place.line), ..place.clone() }
            })
        };
        (0..faults.len()).map(place).collect()
    }
}
