//! Runs batches of tests on a worker process, and replaces the process when it dies.

use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use casewright_model::{Ending, Executor, Fault, FaultKind, Program, RunOptions, TestCase, Trace, Traces};

use crate::decode::{Decoder, word_at};
use crate::encode::Encoder;
use crate::process::{Answer, Confinement, Process, WorkerProgram};
use crate::protocol::*;

const INPUT_BYTES: usize = (OUTPUT_START - INPUT_START) as usize * 4;
/// A worker that keeps dying between tests cannot be blamed on any of them.
const MAX_IDLE_DEATHS: u32 = 20;

pub struct Worker {
    program: Arc<Program>,
    binary: WorkerProgram,
    process: Process,
    input: Vec<u8>,
    /// Where each test of the batch ends within `input`.
    ends: Vec<usize>,
    output: Vec<u8>,
}

impl Worker {
    pub fn start(program: Arc<Program>, binary: &WorkerProgram) -> io::Result<Self> {
        let process = Process::start(binary)?;
        Ok(Self {
            program,
            binary: binary.clone(),
            process,
            input: Vec::new(),
            ends: Vec::new(),
            output: Vec::new(),
        })
    }

    pub fn confinement(&self) -> Confinement {
        self.process.confinement
    }

    fn start_of(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    fn header(&self) -> io::Result<[u8; HEADER_WORDS as usize * 4]> {
        let mut header = [0; _];
        self.process.shared.read_exact_at(&mut header, 0)?;
        Ok(header)
    }

    /// Sends as many of the tests without a trace as fit, and adds the traces that come back.
    fn exchange(&mut self, tests: &[TestCase], options: RunOptions, traces: &mut Traces) -> io::Result<()> {
        let first = traces.traces.len();
        let start = self.start_of(first);
        let count = self.ends[first..].partition_point(|end| end - start <= INPUT_BYTES);
        if count == 0 {
            push_bare(traces, Ending::Rejected, options);
            return Ok(());
        }
        let mut header = [0; HEADER_WORDS as usize];
        header[HEADER_COUNT as usize] = count as u32;
        header[HEADER_FUEL as usize] = options.fuel;
        header[HEADER_FIND_LEAKS as usize] = options.find_leaks.into();
        header[HEADER_FILL as usize] = options.fill.into();
        let shared = &self.process.shared;
        shared.write_all_at(header.map(u32::to_ne_bytes).as_flattened(), 0)?;
        shared.write_all_at(&self.input[start..self.ends[first + count - 1]], u64::from(INPUT_START) * 4)?;

        let mut answer = self.process.ask();
        let mut header = self.header()?;
        let mut seen = 0;
        while matches!(answer, Answer::Silent)
            && (seen + 1..=count as u32).contains(&word_at(&header, HEADER_DONE))
        {
            seen = word_at(&header, HEADER_DONE);
            answer = self.process.wait();
            header = self.header()?;
        }

        let done = (word_at(&header, HEADER_DONE) as usize).min(count);
        let bytes = word_at(&header, HEADER_OUTPUT_WORDS).min(SHARED_WORDS - OUTPUT_START) as usize * 4;
        self.output.resize(self.output.len().max(bytes), 0);
        self.process.shared.read_exact_at(&mut self.output[..bytes], u64::from(OUTPUT_START) * 4)?;
        let mut decoder = Decoder { program: &self.program, rest: &self.output[..bytes] };
        let garbled = (first..first + done).any(|index| {
            let size = (self.ends[index] - self.start_of(index)) as u32;
            decoder.result(&tests[index], size, options.observe, traces).is_none()
        });

        if garbled || done == 0 || !matches!(answer, Answer::Finished) {
            if garbled || (done < count && word_at(&header, HEADER_RUNNING) != 0) {
                let kind = if matches!(answer, Answer::Silent) { FaultKind::Hang } else { FaultKind::Crash };
                push_bare(traces, Ending::Fault(Fault { kind, places: [0; 2] }), options);
            }
            self.process = Process::start(&self.binary)?;
        }
        Ok(())
    }
}

/// The trace of a test about which nothing is known but its ending.
fn push_bare(traces: &mut Traces, ending: Ending, options: RunOptions) {
    traces.traces.push(Trace {
        ending,
        last_step: u8::MAX,
        fuel_used: options.fuel,
        size: u32::MAX,
        novel: false,
        live_blocks: 0,
        hits: 0..0,
        readings: Vec::new(),
    });
}

impl Executor for Worker {
    fn run(&mut self, tests: &[TestCase], options: RunOptions, traces: &mut Traces) -> io::Result<()> {
        traces.traces.clear();
        traces.hits.clear();
        self.input.clear();
        self.ends.clear();
        for test in tests {
            Encoder { program: &self.program, test, out: &mut self.input }.encode(options.observe);
            self.ends.push(self.input.len());
        }
        let mut idle_deaths = 0;
        while traces.traces.len() < tests.len() {
            let before = traces.traces.len();
            self.exchange(tests, options, traces)?;
            idle_deaths = if traces.traces.len() == before { idle_deaths + 1 } else { 0 };
            if idle_deaths == MAX_IDLE_DEATHS {
                return Err(io::Error::other("workers keep dying before they run a test"));
            }
        }
        Ok(())
    }

    fn take_words(&mut self) -> Vec<Vec<u8>> {
        const SLOT: usize = 4 + WORD_BYTES as usize;
        let mut table = [0; SLOT * WORD_SLOTS as usize];
        let offset = u64::from(WORDS_START) * 4;
        let shared = &self.process.shared;
        // The words only help the search, so it goes on without them.
        if shared
            .read_exact_at(&mut table, offset)
            .and(shared.write_all_at(&[0; SLOT * WORD_SLOTS as usize], offset))
            .is_err()
        {
            return Vec::new();
        }
        let words = table.chunks(SLOT).filter_map(|slot| slot[4..].get(..word_at(slot, 0) as usize));
        words.filter(|word| !word.is_empty()).map(<[u8]>::to_vec).collect()
    }
}
