//! The gate's orders to the supervisor. They have a fixed size, so that descriptors stay with their order.

pub const ORDER_BYTES: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// Comes with two descriptors: the worker's end of its connection, then the catalog image.
    Spawn(u64),
    Kill(u64),
}

impl Order {
    pub fn encode(self) -> [u8; ORDER_BYTES] {
        let (tag, worker) = match self {
            Self::Spawn(worker) => (b'S', worker),
            Self::Kill(worker) => (b'K', worker),
        };
        let mut bytes = [tag; ORDER_BYTES];
        bytes[1..].copy_from_slice(&worker.to_le_bytes());
        bytes
    }

    pub fn decode([tag, worker @ ..]: [u8; ORDER_BYTES]) -> Option<Self> {
        let worker = u64::from_le_bytes(worker);
        match tag {
            b'S' => Some(Self::Spawn(worker)),
            b'K' => Some(Self::Kill(worker)),
            _ => None,
        }
    }
}
