//! A worker's results for a test of two steps, each of which watches a value of every kind.

use casewright_lang_c::{Cell, Decoder, Frame, Layout, Leaf};
use casewright_model::{Ending, Step, TestCase, Traces};

const SITES: usize = 8;
const LEAVES: [Leaf; 6] = [
    Leaf::Int { bit_offset: 0, bits: 64, signed: false },
    Leaf::Int { bit_offset: 7, bits: 3, signed: true },
    Leaf::Float { single: true },
    Leaf::Float { single: false },
    Leaf::Pointer { text: true },
    Leaf::Bytes(None),
];

pub fn accepts(bytes: &[u8]) -> bool {
    let cell = |leaf| Cell { address: None, offsets: vec![0], leaf, needs_items: 0 };
    let frame = Frame { observables: LEAVES.map(cell).into(), ..Frame::default() };
    let layout = Layout { frames: vec![frame], ..Layout::default() };
    let step = |id| Step { id, operation: 0, arguments: Vec::new(), repeat: 1 };
    let test = TestCase { steps: vec![step(0).into(), step(1).into()] };

    let mut decoder = Decoder { layout: &layout, sites: SITES, rest: bytes };
    let mut traces = Traces::default();
    // A broken seal would keep nearly every input from the decoder, so none is compared here.
    while decoder.result(&test, 0, true, &mut traces).is_some() {}
    for trace in &traces.traces {
        assert!(trace.last_step < 2);
        assert!(
            traces.hits[trace.hits.clone()].iter().all(|hit| (hit.site as usize) < SITES && hit.step < 2)
        );
        assert_eq!(trace.readings.len(), if trace.ending == Ending::Returned { 2 } else { 0 });
        assert!(trace.readings.iter().all(|step| [step.before.len(), step.after.len()] == [LEAVES.len(); 2]));
    }
    !traces.traces.is_empty()
}
