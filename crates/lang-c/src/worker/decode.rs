//! Reads a worker's results. The code under test can overwrite them, so every word is checked.

use casewright_model::{
    Ending, Fault, FaultKind, Hit, Overrun, Reading, StepReadings, StepSet, Stop, Target, TestCase, Trace,
    Traces,
};

use super::layout::Layout;
use super::protocol::*;
use crate::infer::contract::Leaf;

const HEADER_BYTES: usize = RESULT_WORDS as usize * 4;
const HIT_BYTES: usize = HIT_WORDS as usize * 4;

/// What casewright knows of a run before it reads the run's result.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub test: &'a TestCase,
    /// The bytes of the test's instructions.
    pub size: u32,
    /// What the 64-bit words of the result have to add up to.
    pub seal: u64,
    pub has_readings: bool,
}

/// Takes one result after another from the start of `rest`.
pub struct Decoder<'a> {
    pub layout: &'a Layout,
    /// How many sites the worker has.
    pub sites: usize,
    pub rest: &'a [u8],
}

/// The 32-bit word with this index, or zero if `bytes` end before it.
#[inline]
pub fn word_at(bytes: &[u8], index: u32) -> u32 {
    bytes.as_chunks().0.get(index as usize).map_or(0, |word| u32::from_ne_bytes(*word))
}

/// The sum of the 64-bit words in a part of a result. All its parts together have to give its seal.
#[inline]
fn sum_of(part: &[u8]) -> u64 {
    part.as_chunks().0.iter().fold(0, |sum: u64, word| sum.wrapping_add(u64::from_ne_bytes(*word)))
}

fn ending_of(header: &[u8; HEADER_BYTES]) -> Option<Ending> {
    let places = [word_at(header, RESULT_PLACE), word_at(header, RESULT_UNIT_PLACE)];
    Some(match word_at(header, RESULT_ENDING) {
        ENDING_RETURNED => Ending::Returned,
        ENDING_REJECTED => Ending::Rejected(places),
        ENDING_ABANDONED => Ending::Abandoned,
        code => Ending::Fault(Fault { kind: *FaultKind::ALL.get((code - ENDING_FAULT) as usize)?, places }),
    })
}

/// Reads a `struct hit` of the runtime's `state.h`.
#[inline]
fn hit_of(bytes: &[u8; HIT_BYTES], last_step: u8) -> Hit {
    let wide = |index: usize| u64::from_ne_bytes(bytes.as_chunks().0[index]);
    Hit {
        site: word_at(bytes, 0),
        counts: [bytes[4], bytes[5]],
        step: bytes[6].min(last_step),
        float: bytes[7] != 0,
        distance: wide(1),
        operands: [wide(2), wide(3)],
    }
}

impl<'a> Decoder<'a> {
    /// Appends the next result to `traces`. Gives none if it makes no sense, or is not as the worker sealed it.
    #[inline]
    pub(crate) fn sealed_result(&mut self, expected: Expected, traces: &mut Traces) -> Option<()> {
        let first_hit = traces.hits.len();
        let first_trace = traces.traces.len();
        if self.result(expected.test, expected.size, expected.has_readings, traces) == Some(expected.seal) {
            return Some(());
        }
        traces.hits.truncate(first_hit);
        traces.traces.truncate(first_trace);
        None
    }

    /// Appends the next result to `traces`, and gives the sum of its words for the caller to compare with the seal.
    /// Gives none if it makes no sense.
    #[inline]
    pub fn result(
        &mut self,
        test: &TestCase,
        size: u32,
        has_readings: bool,
        traces: &mut Traces,
    ) -> Option<u64> {
        let header: &[u8; HEADER_BYTES] = self.take(HEADER_BYTES)?.first_chunk()?;
        let word = |index| word_at(header, index);
        let hits = self.take(word(RESULT_HITS) as usize * HIT_BYTES)?;
        let readings = self.take(word(RESULT_READING_WORDS) as usize * 4)?;
        let ending = ending_of(header)?;

        // One pass reads the hits and checks them, as the end of each such loop is a mispredicted branch.
        let last_step = test.steps.len().saturating_sub(1) as u8;
        let first_hit = traces.hits.len();
        let mut sum = sum_of(header).wrapping_add(sum_of(readings));
        let mut has_unknown_site = false;
        traces.hits.extend(hits.as_chunks().0.iter().map(|bytes| {
            let hit = hit_of(bytes, last_step);
            sum = sum.wrapping_add(sum_of(bytes));
            has_unknown_site |= hit.site as usize >= self.sites;
            hit
        }));
        if has_unknown_site {
            return None;
        }

        let has_overrun = ending != Ending::Returned && !readings.is_empty();
        let is_in_own_memory = has_overrun && word_at(readings, 0) == NO_STEP;
        let overrun = (has_overrun && !is_in_own_memory).then(|| Overrun {
            step: word_at(readings, 0) as u8,
            buffer: word_at(readings, 1) as u16,
            bytes: word_at(readings, 2),
            is_load: word_at(readings, 3) != 0,
        });
        let readings = if has_readings && ending == Ending::Returned {
            Self { rest: readings, ..*self }.steps(test)?
        } else {
            Vec::new()
        };
        let forbidden_call = match ending {
            Ending::Abandoned => word(RESULT_PLACE).checked_sub(1).map(|number| number as u16),
            _ => None,
        };
        traces.traces.push(Trace {
            ending,
            stop: Stop { address: word(RESULT_UNIT_PLACE), forbidden_call, overrun, is_in_own_memory },
            last_step: word(RESULT_STEP).min(last_step.into()) as u8,
            failed_steps: StepSet::from_bits(
                u64::from(word(RESULT_FAILED_STEPS)) | u64::from(word(RESULT_FAILED_STEPS + 1)) << 32,
            ),
            fuel_used: word(RESULT_FUEL),
            size,
            novel: word(RESULT_NOVEL) != 0,
            live_blocks: word(RESULT_LIVE_BLOCKS),
            digest: word(RESULT_DIGEST),
            hits: first_hit..traces.hits.len(),
            readings,
        });
        Some(sum)
    }

    #[inline]
    fn take(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..bytes)
    }

    fn word(&mut self) -> Option<u32> {
        Some(word_at(self.take(4)?, 0))
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.word()? as usize;
        Some(&self.take(len.next_multiple_of(4))?[..len])
    }

    fn steps(&mut self, test: &TestCase) -> Option<Vec<StepReadings>> {
        let layout = self.layout;
        test.steps
            .iter()
            .map(|step| {
                let observables = &layout.frames[step.operation].observables;
                let mut all =
                    || observables.iter().map(|seen| self.reading(seen.leaf)).collect::<Option<_>>();
                Some(StepReadings { before: all()?, after: all()? })
            })
            .collect()
    }

    fn reading(&mut self, leaf: Leaf) -> Option<Reading> {
        Some(match self.word()? {
            READ_MISSING => Reading::Missing,
            READ_BYTES => interpret(leaf, self.bytes()?)?,
            READ_TEXT => Reading::Text(self.bytes()?.to_vec()),
            READ_NULL => Reading::Pointer(Target::Null),
            READ_ELSEWHERE => Reading::Pointer(Target::Elsewhere),
            READ_BUFFER => Reading::Pointer(Target::Buffer {
                step: self.word()? as u8,
                buffer: self.word()?,
                offset: self.word()?,
            }),
            READ_KNOWN => Reading::Pointer(Target::Known(self.word()?)),
            READ_RESULT => Reading::Pointer(Target::ResultOf(self.word()? as u8)),
            _ => return None,
        })
    }
}

/// The reading that the bytes of an observable stand for.
fn interpret(leaf: Leaf, bytes: &[u8]) -> Option<Reading> {
    Some(match leaf {
        Leaf::Int { bit_offset, bits, signed } => {
            let mut wide = [0; 16];
            wide.get_mut(..bytes.len())?.copy_from_slice(bytes);
            let top = u128::from_le_bytes(wide) << (128 - bits - bit_offset);
            Reading::Int(if signed { top as i128 >> (128 - bits) } else { (top >> (128 - bits)) as i128 })
        }
        Leaf::Float { single: true } => Reading::Float(f32::from_ne_bytes(bytes.try_into().ok()?).into()),
        Leaf::Float { single: false } => Reading::Float(f64::from_ne_bytes(bytes.try_into().ok()?)),
        Leaf::Bytes(_) | Leaf::RestOfBlock | Leaf::LongDouble => Reading::Bytes(bytes.to_vec()),
        Leaf::Pointer { .. } | Leaf::KnownPointer => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signed_bit_field_is_extended() {
        let leaf = Leaf::Int { bit_offset: 6, bits: 4, signed: true };
        assert_eq!(interpret(leaf, &[0b1100_0000, 0b0000_0010]), Some(Reading::Int(-5)));
    }

    /// Whether a worker with two sites is believed, whose result has one hit and is sealed before `damage` is done.
    fn is_believed(site: u32, damage: impl Fn(&mut [u32])) -> bool {
        let mut words = [0u32; (RESULT_WORDS + HIT_WORDS) as usize];
        words[RESULT_HITS as usize] = 1;
        words[RESULT_WORDS as usize] = site;
        let seal = sum_of(words.map(u32::to_ne_bytes).as_flattened());
        damage(&mut words);
        let bytes = words.map(u32::to_ne_bytes);
        let mut decoder = Decoder { layout: &Layout::default(), sites: 2, rest: bytes.as_flattened() };
        let expected = Expected { test: &TestCase::default(), size: 0, seal, has_readings: false };
        decoder.sealed_result(expected, &mut Traces::default()).is_some()
    }

    #[test]
    fn a_result_is_refused_if_any_word_has_changed() {
        assert!(is_believed(1, |_| {}));
        for index in 0..(RESULT_WORDS + HIT_WORDS) as usize {
            assert!(!is_believed(1, |words| words[index] ^= 1), "word {index}");
        }
    }

    #[test]
    fn a_result_that_claims_more_than_it_holds_is_refused() {
        assert!(!is_believed(1, |words| words[RESULT_HITS as usize] = u32::MAX));
    }

    #[test]
    fn a_hit_at_an_unknown_site_is_refused() {
        assert!(!is_believed(2, |_| {}));
    }
}
