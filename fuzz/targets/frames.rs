//! Whatever a worker sends decodes to a message that survives a round trip, or to an error.
#![no_main]

use codemode_protocol::{
    FromWorker,
    frame::{self, Lengths},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((prefix, rest)) = bytes.split_first_chunk() else { return };
    let Ok(lengths) = Lengths::parse(*prefix, 1 << 20) else { return };
    assert!(lengths.head <= frame::MAX_HEAD_BYTES && lengths.body <= 1 << 20);
    if let Some(Ok(message)) = rest.get(..lengths.head).map(frame::decode::<FromWorker>) {
        assert_eq!(frame::decode::<FromWorker>(&frame::encode(&message, 0)[frame::PREFIX_BYTES..]).unwrap(), message);
    }
});
