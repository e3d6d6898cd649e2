//! A pinned host buffer and its twin on the device.

use crate::device::{Buffer, Device, Pinned};
use crate::error::Result;

pub(super) struct Staging {
    pub host: Pinned<'static>,
    pub device: Buffer<'static>,
}

impl Staging {
    /// Makes `slot` hold at least `bytes`, and says whether it had to be replaced.
    pub fn reserve<'s>(
        slot: &'s mut Option<Self>,
        device: &'static Device,
        bytes: usize,
    ) -> Result<(&'s mut Self, bool)> {
        let kept = slot.take().filter(|staging| staging.device.capacity() >= bytes);
        let fresh = kept.is_none();
        let staging = match kept {
            Some(staging) => staging,
            None => Self { host: device.pinned(bytes)?, device: device.buffer(bytes)? },
        };
        Ok((slot.insert(staging), fresh))
    }
}
