//! Maps a worker's code addresses back to lines.

use std::process::Command;

use casewright_model::{Ending, Fault, FaultKind, Location, Stop};
use casewright_subject::words_of;

use super::WorkerBinary;
use crate::read::Code;
use crate::read::names;
use crate::read::tools::run;

/// The lines that each address of each fault stands for, the innermost first. An address in inlined code has several.
fn inlining_stacks(worker: &WorkerBinary, faults: &[Fault]) -> Vec<Vec<Location>> {
    let addresses = faults.iter().flat_map(|fault| fault.places).map(|address| format!("{address:#x}"));
    let mut command = Command::new("addr2line");
    command.args(["-a", "-f", "-i", "-e"]).arg(&worker.program.path).args(addresses);
    let listing = run(&mut command).map(|output| output.stdout).unwrap_or_default();

    // Each address has a line of its own, and then two for each frame: the function, and `file:line`.
    let mut stacks: Vec<Vec<Location>> = Vec::new();
    let mut lines = listing.lines();
    while let Some(line) = lines.next() {
        if !line.starts_with("0x")
            && let Some(stack) = stacks.last_mut()
        {
            let (file, number) = lines.next().and_then(|place| place.rsplit_once(':')).unwrap_or_default();
            let number = number.split(' ').next().and_then(|number| number.parse().ok()).unwrap_or(0);
            stack.push(Location { file: file.into(), line: number, function: line.into() });
        } else {
            stacks.push(Vec::new());
        }
    }
    stacks
}

/// The line of a source that a `#line` in it has given the name and the number of this place.
fn line_before_renumbering(source: &str, place: &Location) -> Option<u32> {
    let mut presumed: Option<(u32, &str)> = None;
    for (number, line) in (1..).zip(source.lines()) {
        let mut words = line.trim_start().strip_prefix('#').unwrap_or_default().split_whitespace();
        if words.next() == Some("line")
            && let Some(first) = words.next().and_then(|word| word.parse().ok())
        {
            let name = words.next().map(|name| name.trim_matches('"')).or(presumed.map(|(_, name)| name));
            presumed = Some((first, name.unwrap_or_default()));
        } else if let Some((own, name)) = &mut presumed {
            if *own == place.line && place.file.ends_with(name.trim_start_matches("./")) {
                return Some(number);
            }
            *own += 1;
        }
    }
    None
}

/// The innermost line of the unit on the way to each fault. There is none if a test only misused a helper.
pub fn locate(code: &Code, worker: &WorkerBinary, faults: &[Fault]) -> Vec<Option<Location>> {
    if faults.is_empty() {
        return Vec::new();
    }
    let mut stacks = inlining_stacks(worker, faults);
    let source = String::from_utf8_lossy(&code.tree.source);
    for place in stacks.iter_mut().flatten().filter(|_| source.contains("line ")) {
        let function = code.tree.functions.get(&place.function).filter(|function| function.is_own);
        if let Some(line) = function.and_then(|_| line_before_renumbering(&source, place)) {
            (place.file, place.line) = (code.file.path.clone(), line);
        }
    }
    let unit = code.file.path.canonicalize().ok();
    let place = |index: usize| {
        // A fault has two addresses.
        let mut frames = stacks.iter().skip(2 * index).take(2).flatten();
        let in_header = |place: &Location| {
            let function = code.inline_functions().find(|function| function.name == place.function)?;
            Some(Location { file: function.header.trim_start_matches("./").into(), ..place.clone() })
        };
        let inline = frames.clone().find_map(in_header);
        let own = frames.find(|place| place.file.canonicalize().ok() == unit).map(|place| {
            // Code that the optimiser merged from several lines has none.
            let function = code.tree.functions.get(&place.function).filter(|function| function.is_own);
            let line =
                if place.line == 0 { function.map_or(0, |function| function.line) } else { place.line };
            Location { file: code.file.path.clone(), line, ..place.clone() }
        });
        if faults[index].kind == FaultKind::FailedAssertion {
            // To stop in any other way is how the code means to handle the data.
            let text = |place: &Location| source.lines().nth(place.line.checked_sub(1)? as usize);
            return own.filter(|place| {
                text(place).is_some_and(|text| words_of(text.as_bytes()).any(names::asserts))
            });
        }
        own.or(inline)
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
        let what = match (ending, stop.forbidden_call) {
            (Ending::Fault(fault), _) => format!("end in a fault ({})", fault.kind.name()),
            (Ending::Rejected(_), _) => "fail an assertion or stop the program".into(),
            (_, Some(number)) => match SYSTEM_CALLS.iter().find(|(known, _)| *known == number) {
                Some((_, name)) => format!("make the forbidden system call `{name}`"),
                None => format!("make the forbidden system call number {number}"),
            },
            _ => "go past the limits of a test".into(),
        };
        place.map_or(what.clone(), |place| format!("{what} at line {}", place.line))
    };
    stops.iter().zip(places).map(describe).collect()
}
