//! Framing: the lengths of head and body as little-endian `u32`s, a postcard-encoded head, and a raw body.

use serde::{Serialize, de::DeserializeOwned};

pub const PREFIX_BYTES: usize = 8;
pub const MAX_HEAD_BYTES: usize = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("a frame's body is larger than its limit")]
    BodyTooLarge,
    #[error("a frame is malformed")]
    Malformed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lengths {
    pub head: usize,
    pub body: usize,
}

impl Lengths {
    /// Checks the lengths, so that the reader never allocates on a peer's word alone.
    pub fn parse(prefix: [u8; PREFIX_BYTES], max_body: usize) -> Result<Self, FrameError> {
        let both = u64::from_le_bytes(prefix);
        let lengths = Self { head: both as u32 as usize, body: (both >> 32) as usize };
        match lengths {
            Self { head, .. } if head > MAX_HEAD_BYTES => Err(FrameError::Malformed),
            Self { body, .. } if body > max_body => Err(FrameError::BodyTooLarge),
            _ => Ok(lengths),
        }
    }
}

/// The prefix and the head. The caller writes the body after them, which saves copying it.
pub fn encode(head: &impl Serialize, body_len: usize) -> Vec<u8> {
    let mut bytes = postcard::to_extend(head, vec![0; PREFIX_BYTES]).expect("messages hold only plain data");
    let both = (bytes.len() - PREFIX_BYTES) as u64 | (body_len as u64) << 32;
    bytes[..PREFIX_BYTES].copy_from_slice(&both.to_le_bytes());
    bytes
}

pub fn decode<T: DeserializeOwned>(head: &[u8]) -> Result<T, FrameError> {
    match postcard::take_from_bytes(head) {
        Ok((message, [])) => Ok(message),
        _ => Err(FrameError::Malformed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FromWorker;

    #[test]
    fn a_frame_survives_the_round_trip() {
        let message = FromWorker::Log("héllo".into());
        let bytes = encode(&message, 7);
        let lengths = Lengths::parse(bytes[..8].try_into().unwrap(), 7).unwrap();
        assert_eq!(lengths, Lengths { head: bytes.len() - 8, body: 7 });
        assert_eq!(decode::<FromWorker>(&bytes[8..]).unwrap(), message);
    }

    #[test]
    fn oversized_lengths_and_trailing_bytes_are_refused() {
        let bytes = encode(&FromWorker::Log("x".into()), 8);
        assert!(Lengths::parse(bytes[..8].try_into().unwrap(), 7).is_err());
        assert!(Lengths::parse([0xff, 0xff, 0xff, 0x7f, 0, 0, 0, 0], 7).is_err());
        assert!(decode::<FromWorker>(&[&bytes[8..], &[0]].concat()).is_err());
    }
}
