//! The numbers that casewright and a worker agree on. All words are 32 bits, in the machine's byte order.
//!
//! A worker's standard input is a socket and its standard output is the shared memory. A byte on the socket
//! starts a batch and a byte back ends it. `docs/architecture.md` describes the instructions.

use crate::read::limits;

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*

        /// Every constant by name, from which the runtime's `protocol.h` is written.
        pub const ALL: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

constants! {
    // Words of the header that casewright writes.
    HEADER_COUNT = 0;
    HEADER_FUEL = 1;
    HEADER_FIND_LEAKS = 2;
    HEADER_FILL = 3;
    HEADER_DIGEST = 4;
    /// The seal of the batch's first result. That of each further one is one more.
    HEADER_SEAL = 5;
    // Words of the header that the worker writes.
    HEADER_DONE = 6;
    HEADER_OUTPUT_WORDS = 7;
    /// A flag that is set while a test runs, so that a death can be blamed on it.
    HEADER_RUNNING = 8;
    HEADER_WORDS = 9;

    // Regions of the shared memory, in words.
    /// A table of compared strings: a length, then `WORD_BYTES` bytes.
    WORDS_START = 16;
    WORD_SLOTS = 64;
    WORD_BYTES = 32;
    /// A bit for each mutant, set once it is retired. From here to the output, the worker can only read.
    RETIRED_START = 1024;
    MAX_MUTANTS = 1 << 20;
    INPUT_START = RETIRED_START + MAX_MUTANTS / 32;
    /// The most sites in a worker. The hits of one test have to fit into the output.
    MAX_SITES = 1 << 20;
    OUTPUT_START = 4 << 20;
    SHARED_WORDS = 16 << 20;

    // Instructions, with their operands.
    /// id, frame size
    OP_STEP = 1;
    /// offset, size, low word, high word
    OP_SCALAR = 2;
    /// bit offset, width, low word, high word
    OP_BITS = 3;
    /// offset, low word, high word: a double, stored in the widest float type
    OP_WIDE_FLOAT = 4;
    /// length, bytes
    OP_DATA = 5;
    /// offset, size, on the heap
    OP_ENTER = 6;
    OP_LEAVE = 7;
    /// offset, step id, offset in its frame, pointers to follow from there
    OP_OBJECT = 8;
    /// offset, offset of the buffer's pointer, pointers between, bytes
    OP_END_POINTER = 9;
    /// offset, index
    OP_ADDRESS = 10;
    /// operation, repeat
    OP_CALL = 11;
    /// known address plus one or zero for the frame, how, bytes, number of offsets, offsets
    OP_WATCH = 12;
    OP_END = 13;
    /// mutant, fuel
    OP_MUTANT = 14;
    /// the alignment of the next block
    OP_ALIGN = 15;

    WATCH_BYTES = 0;
    WATCH_POINTER = 1;
    WATCH_TEXT = 2;
    WATCH_KNOWN_POINTER = 3;
    /// The bytes up to the end of their block, but no more than the instruction says.
    WATCH_REST_OF_BLOCK = 4;

    // A reading starts with one of these.
    READ_MISSING = 0;
    /// length, bytes
    READ_BYTES = 1;
    /// length, bytes
    READ_TEXT = 2;
    READ_NULL = 3;
    READ_ELSEWHERE = 4;
    /// step id, buffer, offset
    READ_BUFFER = 5;
    /// step id
    READ_RESULT = 6;
    /// the index of a known address
    READ_KNOWN = 7;

    // A result: these words, the hits, then the readings. A test that overran an input has in their place the
    // step id, the buffer and the bytes that it needed.
    RESULT_ENDING = 0;
    RESULT_PLACE = 1;
    RESULT_UNIT_PLACE = 2;
    RESULT_STEP = 3;
    RESULT_FUEL = 4;
    RESULT_NOVEL = 5;
    RESULT_LIVE_BLOCKS = 6;
    RESULT_HITS = 7;
    RESULT_READING_WORDS = 8;
    RESULT_DIGEST = 9;
    /// Two words, with a bit for each step that returned without success.
    RESULT_FAILED_STEPS = 10;
    /// Two words that make the result's 64-bit words add up to its seal. The code under test can reach the
    /// shared memory, and this shows when it has written over an earlier result.
    RESULT_BALANCE = 12;
    RESULT_WORDS = 14;
    HIT_WORDS = 8;

    ENDING_RETURNED = 0;
    ENDING_REJECTED = 1;
    ENDING_ABANDONED = 2;
    /// A fault is this, plus its kind's index in `FaultKind::ALL`.
    ENDING_FAULT = 3;

    /// In the place of a step's id, which is always lower.
    NO_STEP = 255;

    /// The offset of the result within a step's frame.
    FRAME_RESULT = 16;
    /// The worker's first byte on the socket.
    READY_FILTERED = 1;
    READY_UNFILTERED = 2;
}

const _: () = assert!(limits::MAX_SITES < MAX_SITES as usize);
const _: () = assert!(limits::MAX_MUTANTS < MAX_MUTANTS as usize);
