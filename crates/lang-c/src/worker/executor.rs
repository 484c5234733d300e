//! Runs batches of tests on a worker process, and replaces the process when it dies.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use casewright_exec::{Answer, MAX_RESTARTS, WorkerProcess, WorkerProgram};
use casewright_model::{
    Ending, Executor, Fault, FaultKind, MutantExecutor, MutantId, MutantRun, Observe, Program, RunOptions,
    TestCase, Trace, Traces,
};

use super::confinement::Confinement;
use super::decode::{Decoder, Expected, word_at};
use super::encode::Encoder;
use super::layout::Layout;
use super::protocol::*;

const INPUT_BYTES: usize = (OUTPUT_START - INPUT_START) as usize * 4;
const WORD_SLOT_BYTES: usize = 4 + WORD_BYTES as usize;
const WORD_TABLE_BYTES: usize = WORD_SLOT_BYTES * WORD_SLOTS as usize;

/// The offset in bytes of a word of the shared memory.
const fn offset_of(word: u32) -> usize {
    word as usize * 4
}

/// A worker that has been built.
#[derive(Debug, Clone)]
pub struct WorkerBinary {
    pub program: WorkerProgram,
    /// How many sites its hits can name.
    pub sites: usize,
    pub layout: Arc<Layout>,
}

/// The instructions of a batch's runs, one run after the other.
#[derive(Default)]
struct Instructions {
    bytes: Vec<u8>,
    /// Where each run ends within `bytes`.
    ends: Vec<usize>,
}

impl Instructions {
    fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    fn start_of(&self, run: usize) -> usize {
        run.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    fn of_run(&self, run: usize) -> &[u8] {
        &self.bytes[self.start_of(run)..self.ends[run]]
    }
}

/// A worker that runs.
pub struct Worker {
    program: Arc<Program>,
    binary: WorkerBinary,
    process: WorkerProcess,
    /// The batch that is being run.
    input: Instructions,
    /// The tests from which a batch of runs on mutants is put together.
    originals: Instructions,
    /// A copy of the worker's results, which it cannot change while they are checked.
    output: Vec<u8>,
    /// A bit for each mutant, as far as the last retired one.
    retired: Vec<u8>,
    /// The seal of the next result. Each has its own, so that none from an earlier batch passes for it.
    seal: u32,
}

impl Worker {
    pub fn start(program: Arc<Program>, binary: &WorkerBinary) -> io::Result<Self> {
        let process = WorkerProcess::start(&binary.program)?;
        Ok(Self {
            program,
            binary: binary.clone(),
            process,
            input: Instructions::default(),
            originals: Instructions::default(),
            output: Vec::new(),
            retired: Vec::new(),
            seal: 1,
        })
    }

    pub fn confinement(&self) -> Confinement {
        Confinement {
            files: self.process.is_confined,
            system_calls: u32::from(self.process.greeting) == READY_FILTERED,
        }
    }

    fn header(&self) -> [u8; offset_of(HEADER_WORDS)] {
        let mut header = [0; _];
        self.process.shared.read(0, &mut header);
        header
    }

    fn encode(&mut self, tests: &[TestCase], observe: Observe) {
        self.input.clear();
        for test in tests {
            Encoder { layout: &self.binary.layout, program: &self.program, test, out: &mut self.input.bytes }
                .encode(observe);
            self.input.ends.push(self.input.bytes.len());
        }
    }

    /// Runs all that is encoded. `test_at` gives the test of each run.
    fn run_encoded<'a>(
        &mut self,
        test_at: impl Fn(usize) -> &'a TestCase,
        options: RunOptions,
        traces: &mut Traces,
    ) -> io::Result<()> {
        traces.traces.clear();
        traces.traces.reserve(self.input.ends.len());
        traces.hits.clear();
        let mut idle_deaths = 0;
        let mut alone_until = 0;
        while traces.traces.len() < self.input.ends.len() {
            let before = traces.traces.len();
            let most = if before < alone_until { 1 } else { usize::MAX };
            if let Some(end) = self.exchange(&test_at, most, options, traces)? {
                alone_until = alone_until.max(end);
            }
            idle_deaths = if traces.traces.len() == before { idle_deaths + 1 } else { 0 };
            if idle_deaths == MAX_RESTARTS {
                return Err(io::Error::other(
                    "workers keep dying before they finish a test; is memory short?",
                ));
            }
        }
        Ok(())
    }

    /// Sends up to `most` of the tests without a trace, and adds the traces that come back. If one of them wrote over
    /// the results, it gives the end of those that have to run one by one, so that the right one is blamed.
    fn exchange<'a>(
        &mut self,
        test_at: impl Fn(usize) -> &'a TestCase,
        most: usize,
        options: RunOptions,
        traces: &mut Traces,
    ) -> io::Result<Option<usize>> {
        let first = traces.traces.len();
        let start = self.input.start_of(first);
        let count = self.input.ends[first..].partition_point(|end| end - start <= INPUT_BYTES).min(most);
        if count == 0 {
            push_bare(traces, Ending::Abandoned, options);
            return Ok(None);
        }
        let first_seal = self.seal;
        self.write_batch(first..first + count, options);
        self.seal = first_seal.wrapping_add(count as u32).max(1);
        let answer = self.ask(count);

        let header = self.header();
        let done = (word_at(&header, HEADER_DONE) as usize).min(count);
        let bytes = offset_of(word_at(&header, HEADER_OUTPUT_WORDS).min(SHARED_WORDS - OUTPUT_START));
        self.output.resize(self.output.len().max(bytes), 0);
        self.process.shared.read(offset_of(OUTPUT_START), &mut self.output[..bytes]);
        let mut decoder =
            Decoder { layout: &self.binary.layout, sites: self.binary.sites, rest: &self.output[..bytes] };
        let is_intact = (first..first + done).all(|run| {
            let expected = Expected {
                test: test_at(run),
                size: (self.input.ends[run] - self.input.start_of(run)) as u32,
                seal: u64::from(first_seal) + (run - first) as u64,
                has_readings: options.observe == Observe::Readings,
            };
            decoder.sealed_result(expected, traces).is_some()
        });
        if is_intact && done > 0 && answer == Answer::Finished {
            return Ok(None);
        }

        let was_running = done < count && word_at(&header, HEADER_RUNNING) != 0;
        let is_to_blame = if is_intact { was_running } else { count == 1 };
        if is_to_blame && answer != Answer::Killed {
            let kind = if answer == Answer::Silent { FaultKind::Hang } else { FaultKind::Crash };
            push_bare(traces, Ending::Fault(Fault { kind, places: [0; 2] }), options);
        }
        self.replace_process()?;
        Ok((!is_intact).then_some(first + count))
    }

    /// Puts some of the encoded runs into the shared memory, with all that the worker needs to run them.
    fn write_batch(&mut self, runs: Range<usize>, options: RunOptions) {
        let mut header = [0; HEADER_WORDS as usize];
        header[HEADER_COUNT as usize] = runs.len() as u32;
        header[HEADER_FUEL as usize] = options.fuel;
        header[HEADER_FIND_LEAKS as usize] = options.find_leaks.into();
        header[HEADER_FILL as usize] = options.fill.into();
        header[HEADER_DIGEST as usize] = (options.observe == Observe::Digest).into();
        header[HEADER_SEAL as usize] = self.seal;
        let instructions = &self.input.bytes[self.input.start_of(runs.start)..self.input.start_of(runs.end)];
        let shared = &mut self.process.shared;
        shared.write(0, header.map(u32::to_ne_bytes).as_flattened());
        shared.write(offset_of(RETIRED_START), &self.retired);
        shared.write(offset_of(INPUT_START), instructions);
    }

    /// Starts the batch of `count` runs, and waits for as long as the worker gets further with it.
    fn ask(&mut self, count: usize) -> Answer {
        let mut answer = self.process.ask();
        let mut done_before = 0;
        while answer == Answer::Silent {
            let done = word_at(&self.header(), HEADER_DONE) as usize;
            if done <= done_before || done > count {
                break;
            }
            done_before = done;
            answer = self.process.wait();
        }
        answer
    }

    /// Starts a new process, which takes over the strings that the old one has seen.
    fn replace_process(&mut self) -> io::Result<()> {
        let words = self.word_table();
        self.process = WorkerProcess::start(&self.binary.program)?;
        self.process.shared.write(offset_of(WORDS_START), &words);
        Ok(())
    }

    fn word_table(&self) -> [u8; WORD_TABLE_BYTES] {
        let mut table = [0; _];
        self.process.shared.read(offset_of(WORDS_START), &mut table);
        table
    }
}

/// Appends the trace of a test about which nothing is known but its ending.
fn push_bare(traces: &mut Traces, ending: Ending, options: RunOptions) {
    traces.traces.push(Trace {
        ending,
        last_step: u8::MAX,
        fuel_used: options.fuel,
        size: u32::MAX,
        ..Trace::default()
    });
}

impl MutantExecutor for Worker {
    fn run_mutants(
        &mut self,
        tests: &[TestCase],
        runs: &[MutantRun],
        options: RunOptions,
        traces: &mut Traces,
    ) -> io::Result<()> {
        self.encode(tests, options.observe);
        std::mem::swap(&mut self.input, &mut self.originals);
        self.input.clear();
        for run in runs {
            // A run's first word is its length, which the switch to the mutant adds to.
            let instructions = &self.originals.of_run(run.test)[4..];
            let head = [instructions.len() as u32 / 4 + 3, OP_MUTANT, run.mutant, run.fuel];
            self.input.bytes.extend_from_slice(head.map(u32::to_ne_bytes).as_flattened());
            self.input.bytes.extend_from_slice(instructions);
            self.input.ends.push(self.input.bytes.len());
        }
        self.run_encoded(|index| &tests[runs[index].test], options, traces)
    }

    fn retire(&mut self, mutant: MutantId) {
        let byte = mutant as usize / 8;
        self.retired.resize(self.retired.len().max(byte + 1), 0);
        self.retired[byte] |= 1 << (mutant % 8);
    }
}

impl Executor for Worker {
    fn run(&mut self, tests: &[TestCase], options: RunOptions, traces: &mut Traces) -> io::Result<()> {
        self.encode(tests, options.observe);
        self.run_encoded(|index| &tests[index], options, traces)
    }

    fn take_words(&mut self) -> Vec<Vec<u8>> {
        let table = self.word_table();
        self.process.shared.write(offset_of(WORDS_START), &[0; WORD_TABLE_BYTES]);
        let words =
            table.chunks(WORD_SLOT_BYTES).filter_map(|slot| slot[4..].get(..word_at(slot, 0) as usize));
        words.filter(|word| !word.is_empty()).map(<[u8]>::to_vec).collect()
    }
}
