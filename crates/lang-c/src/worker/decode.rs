//! Reads a worker's results. The code under test can overwrite them, so every word is checked.

use casewright_model::{
    Ending, Fault, FaultKind, Hit, Reading, StepReadings, StepSet, Stop, Target, TestCase, Trace, Traces,
};

use super::layout::Layout;
use super::protocol::*;
use crate::infer::contract::Leaf;

/// Takes one result after another from the start of `rest`.
pub struct Decoder<'a> {
    pub layout: &'a Layout,
    /// How many sites the worker has.
    pub sites: usize,
    pub rest: &'a [u8],
}

pub fn word_at(bytes: &[u8], index: u32) -> u32 {
    bytes.as_chunks().0.get(index as usize).map_or(0, |word| u32::from_ne_bytes(*word))
}

/// The sum that a result's seal has to equal.
fn sum_of(result: &[u8]) -> u64 {
    result.as_chunks().0.iter().fold(0, |sum: u64, word| sum.wrapping_add(u64::from_ne_bytes(*word)))
}

/// The bytes of the result that `bytes` start with, by its own account.
fn result_len(bytes: &[u8]) -> usize {
    let [hits, readings] = [RESULT_HITS, RESULT_READING_WORDS].map(|index| word_at(bytes, index) as usize);
    (RESULT_WORDS as usize + hits * HIT_WORDS as usize + readings) * 4
}

impl<'a> Decoder<'a> {
    /// Whether the next result is as the worker left it.
    pub fn is_sealed_with(&self, seal: u64) -> bool {
        self.rest.get(..result_len(self.rest)).is_some_and(|result| sum_of(result) == seal)
    }

    /// Appends the next result to `traces`, or gives none if it makes no sense.
    pub fn result(&mut self, test: &TestCase, size: u32, observed: bool, traces: &mut Traces) -> Option<()> {
        let header = self.take(RESULT_WORDS as usize * 4)?;
        let word = |index| word_at(header, index);
        let ending = match word(RESULT_ENDING) {
            ENDING_RETURNED => Ending::Returned,
            ENDING_REJECTED => Ending::Rejected,
            ENDING_ABANDONED => Ending::Abandoned,
            code => Ending::Fault(Fault {
                kind: *FaultKind::ALL.get((code - ENDING_FAULT) as usize)?,
                places: [word(RESULT_PLACE), word(RESULT_UNIT_PLACE)],
            }),
        };
        let last = test.steps.len().saturating_sub(1) as u8;
        let first_hit = traces.hits.len();
        let hits = self.take(word(RESULT_HITS) as usize * HIT_WORDS as usize * 4)?;
        for bytes in hits.as_chunks::<{ HIT_WORDS as usize * 4 }>().0 {
            let wide = |index: usize| u64::from_ne_bytes(bytes.as_chunks().0[index]);
            let site = word_at(bytes, 0);
            if site as usize >= self.sites {
                return None;
            }
            traces.hits.push(Hit {
                site,
                counts: [bytes[4], bytes[5]],
                step: bytes[6].min(last),
                float: bytes[7] != 0,
                distance: wide(1),
                operands: [wide(2), wide(3)],
            });
        }
        let mut readings = Self { rest: self.take(word(RESULT_READING_WORDS) as usize * 4)?, ..*self };
        let readings =
            if observed && ending == Ending::Returned { readings.steps(test)? } else { Vec::new() };
        let forbidden_call = word(RESULT_PLACE).checked_sub(1).filter(|_| ending == Ending::Abandoned);
        traces.traces.push(Trace {
            ending,
            stop: Stop {
                address: word(RESULT_UNIT_PLACE),
                forbidden_call: forbidden_call.map(|number| number as u16),
            },
            last_step: word(RESULT_STEP).min(last.into()) as u8,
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
        Some(())
    }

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
            READ_RESULT => Reading::Pointer(Target::ResultOf(self.word()? as u8)),
            _ => return None,
        })
    }
}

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
        Leaf::Bytes(_) => Reading::Bytes(bytes.to_vec()),
        Leaf::Pointer { .. } => return None,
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

    #[test]
    fn a_result_that_claims_more_than_it_holds_is_refused() {
        let mut words = [0u32; RESULT_WORDS as usize];
        words[RESULT_HITS as usize] = u32::MAX;
        let bytes = words.map(u32::to_ne_bytes);
        let mut decoder = Decoder { layout: &Layout::default(), sites: 0, rest: bytes.as_flattened() };
        assert_eq!(decoder.result(&TestCase::default(), 0, false, &mut Traces::default()), None);
    }
}
