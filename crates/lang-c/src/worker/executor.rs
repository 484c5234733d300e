//! Runs batches of tests on a worker process, and replaces the process when it dies.

use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use casewright_exec::{Answer, MAX_RESTARTS, WorkerProcess, WorkerProgram};
use casewright_model::{
    Ending, Executor, Fault, FaultKind, MutantExecutor, MutantId, MutantRun, Observe, Program, RunOptions,
    TestCase, Trace, Traces,
};

use super::confinement::Confinement;
use super::decode::{Decoder, word_at};
use super::encode::Encoder;
use super::layout::Layout;
use super::protocol::*;

const INPUT_BYTES: usize = (OUTPUT_START - INPUT_START) as usize * 4;
const WORD_SLOT_BYTES: usize = 4 + WORD_BYTES as usize;
const WORD_TABLE_BYTES: usize = WORD_SLOT_BYTES * WORD_SLOTS as usize;
const WORD_TABLE_OFFSET: u64 = WORDS_START as u64 * 4;

/// A worker that has been built.
#[derive(Debug, Clone)]
pub struct WorkerBinary {
    pub program: WorkerProgram,
    /// How many sites its hits can name.
    pub sites: usize,
    pub layout: Arc<Layout>,
}

/// A worker that runs.
pub struct Worker {
    program: Arc<Program>,
    binary: WorkerBinary,
    process: WorkerProcess,
    input: Vec<u8>,
    /// Where each test of the batch ends within `input`.
    ends: Vec<usize>,
    output: Vec<u8>,
    /// A bit for each mutant, as far as the last retired one.
    retired: Vec<u8>,
    /// That of the next result, so that none from an earlier batch passes for it.
    seal: u32,
}

impl Worker {
    pub fn start(program: Arc<Program>, binary: &WorkerBinary) -> io::Result<Self> {
        let process = WorkerProcess::start(&binary.program)?;
        Ok(Self {
            program,
            binary: binary.clone(),
            process,
            input: Vec::new(),
            ends: Vec::new(),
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

    fn start_of(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    fn header(&self) -> io::Result<[u8; HEADER_WORDS as usize * 4]> {
        let mut header = [0; _];
        self.process.shared.read_exact_at(&mut header, 0)?;
        Ok(header)
    }

    fn encode(&mut self, tests: &[TestCase], observe: Observe) {
        self.input.clear();
        self.ends.clear();
        for test in tests {
            Encoder { layout: &self.binary.layout, program: &self.program, test, out: &mut self.input }
                .encode(observe);
            self.ends.push(self.input.len());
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
        traces.hits.clear();
        let (mut idle_deaths, mut alone_until) = (0, 0);
        while traces.traces.len() < self.ends.len() {
            let before = traces.traces.len();
            let most = if before < alone_until { 1 } else { usize::MAX };
            alone_until = alone_until.max(self.exchange(&test_at, most, options, traces)?.unwrap_or(0));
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
        let start = self.start_of(first);
        let count = self.ends[first..].partition_point(|end| end - start <= INPUT_BYTES).min(most);
        if count == 0 {
            push_bare(traces, Ending::Abandoned, options);
            return Ok(None);
        }
        let mut header = [0; HEADER_WORDS as usize];
        header[HEADER_COUNT as usize] = count as u32;
        header[HEADER_FUEL as usize] = options.fuel;
        header[HEADER_FIND_LEAKS as usize] = options.find_leaks.into();
        header[HEADER_FILL as usize] = options.fill.into();
        header[HEADER_DIGEST as usize] = (options.observe == Observe::Digest).into();
        let seal = self.seal;
        (header[HEADER_SEAL as usize], self.seal) = (seal, seal.wrapping_add(count as u32).max(1));
        let shared = &self.process.shared;
        shared.write_all_at(&self.retired, u64::from(RETIRED_START) * 4)?;
        shared.write_all_at(header.map(u32::to_ne_bytes).as_flattened(), 0)?;
        shared.write_all_at(&self.input[start..self.ends[first + count - 1]], u64::from(INPUT_START) * 4)?;

        let mut answer = self.process.ask();
        let mut header = self.header()?;
        let mut seen = 0;
        while answer == Answer::Silent && (seen + 1..=count as u32).contains(&word_at(&header, HEADER_DONE)) {
            seen = word_at(&header, HEADER_DONE);
            answer = self.process.wait();
            header = self.header()?;
        }

        let done = (word_at(&header, HEADER_DONE) as usize).min(count);
        let bytes = word_at(&header, HEADER_OUTPUT_WORDS).min(SHARED_WORDS - OUTPUT_START) as usize * 4;
        self.output.resize(self.output.len().max(bytes), 0);
        self.process.shared.read_exact_at(&mut self.output[..bytes], u64::from(OUTPUT_START) * 4)?;
        let mut decoder =
            Decoder { layout: &self.binary.layout, sites: self.binary.sites, rest: &self.output[..bytes] };
        let is_intact = (first..first + done).all(|index| {
            let size = (self.ends[index] - self.start_of(index)) as u32;
            decoder.is_sealed_with(u64::from(seal) + (index - first) as u64)
                && decoder
                    .result(test_at(index), size, options.observe == Observe::Readings, traces)
                    .is_some()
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
        let words = self.word_table()?;
        self.process = WorkerProcess::start(&self.binary.program)?;
        self.process.shared.write_all_at(&words, WORD_TABLE_OFFSET)?;
        Ok((!is_intact).then_some(first + count))
    }

    fn word_table(&self) -> io::Result<[u8; WORD_TABLE_BYTES]> {
        let mut table = [0; _];
        self.process.shared.read_exact_at(&mut table, WORD_TABLE_OFFSET)?;
        Ok(table)
    }
}

/// The trace of a test about which nothing is known but its ending.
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
        let (mut input, mut ends) = (Vec::new(), Vec::new());
        for run in runs {
            let instructions = &self.input[self.start_of(run.test) + 4..self.ends[run.test]];
            let head = [instructions.len() as u32 / 4 + 3, OP_MUTANT, run.mutant, run.fuel];
            input.extend_from_slice(head.map(u32::to_ne_bytes).as_flattened());
            input.extend_from_slice(instructions);
            ends.push(input.len());
        }
        (self.input, self.ends) = (input, ends);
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
        let clear = |table| {
            self.process.shared.write_all_at(&[0; WORD_TABLE_BYTES], WORD_TABLE_OFFSET).map(|()| table)
        };
        // The words only help the search, so it goes on without them.
        let Ok(table) = self.word_table().and_then(clear) else { return Vec::new() };
        let words =
            table.chunks(WORD_SLOT_BYTES).filter_map(|slot| slot[4..].get(..word_at(slot, 0) as usize));
        words.filter(|word| !word.is_empty()).map(<[u8]>::to_vec).collect()
    }
}
