//! Maps a worker's code addresses back to lines.

use std::process::Command;

use casewright_model::{Ending, Fault, FaultKind, Location, Stop};

use super::WorkerBinary;
use crate::read::Code;
use crate::read::toolchain::run;

/// The innermost line of the unit on the way to each fault. There is none if a test only misused a helper.
pub fn locate(code: &Code, worker: &WorkerBinary, faults: &[Fault]) -> Vec<Option<Location>> {
    if faults.is_empty() {
        return Vec::new();
    }
    let addresses = faults.iter().flat_map(|fault| fault.places).map(|address| format!("{address:#x}"));
    let mut command = Command::new("addr2line");
    let listing = run(command.args(["-a", "-f", "-i", "-e"]).arg(&worker.program.path).args(addresses))
        .map(|output| output.stdout);
    let mut stacks: Vec<Vec<Location>> = Vec::new();
    let listing = listing.unwrap_or_default();
    let mut lines = listing.lines();
    while let Some(line) = lines.next() {
        match stacks.last_mut().filter(|_| !line.starts_with("0x")) {
            None => stacks.push(Vec::new()),
            Some(stack) => {
                let (file, number) =
                    lines.next().and_then(|place| place.rsplit_once(':')).unwrap_or_default();
                let number = number.split(' ').next().and_then(|number| number.parse().ok()).unwrap_or(0);
                stack.push(Location { file: file.into(), line: number, function: line.into() });
            }
        }
    }
    let unit = code.file.path.canonicalize().ok();
    let place = |index: usize| {
        let mut frames = stacks.iter().skip(2 * index).take(2).flatten();
        frames.find(|place| place.file.canonicalize().ok() == unit).map(|place| {
            // Code that the optimiser merged from several lines has none.
            let function = code.tree.functions.get(&place.function).filter(|function| function.is_own);
            let line =
                if place.line == 0 { function.map_or(0, |function| function.line) } else { place.line };
            Location { file: code.file.path.clone(), line, ..place.clone() }
        })
    };
    (0..faults.len()).map(place).collect()
}

/// The system calls that code most often needs, by their numbers on x86-64.
const SYSTEM_CALLS: [(u16, &str); 40] = [
    (0, "read"),
    (1, "write"),
    (2, "open"),
    (3, "close"),
    (4, "stat"),
    (7, "poll"),
    (8, "lseek"),
    (13, "sigaction"),
    (21, "access"),
    (23, "select"),
    (34, "pause"),
    (35, "nanosleep"),
    (37, "alarm"),
    (41, "socket"),
    (56, "fork"),
    (57, "fork"),
    (58, "vfork"),
    (59, "execve"),
    (62, "kill"),
    (63, "uname"),
    (72, "fcntl"),
    (76, "truncate"),
    (79, "getcwd"),
    (80, "chdir"),
    (82, "rename"),
    (83, "mkdir"),
    (84, "rmdir"),
    (87, "unlink"),
    (88, "symlink"),
    (89, "readlink"),
    (90, "chmod"),
    (92, "chown"),
    (102, "getuid"),
    (202, "futex"),
    (230, "nanosleep"),
    (257, "open"),
    (263, "unlink"),
    (270, "select"),
    (280, "utimensat"),
    (293, "pipe"),
];

/// What each run went on to do, in words that follow "runs that then".
pub fn describe_stops(code: &Code, worker: &WorkerBinary, stops: &[(Ending, Stop)]) -> Vec<String> {
    let at = |(_, stop): &(Ending, Stop)| Fault { kind: FaultKind::Crash, places: [stop.address, 0] };
    let places = locate(code, worker, &stops.iter().map(at).collect::<Vec<_>>());
    let describe = |((ending, stop), place): (&(Ending, Stop), Option<Location>)| {
        let deed = match (ending, stop.forbidden_call) {
            (Ending::Fault(fault), _) => format!("end in a fault ({})", fault.kind.name()),
            (Ending::Rejected, _) => "fail an assertion or stop the program".into(),
            (_, Some(number)) => match SYSTEM_CALLS.iter().find(|(known, _)| *known == number) {
                Some((_, name)) => format!("make the forbidden system call `{name}`"),
                None => format!("make the forbidden system call number {number}"),
            },
            _ => "go past the limits of a test".into(),
        };
        place.map_or(deed.clone(), |place| format!("{deed} at line {}", place.line))
    };
    stops.iter().zip(places).map(describe).collect()
}
