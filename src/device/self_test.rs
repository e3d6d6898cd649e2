//! The check that a device passes before it gets work.

use super::open::Device;
use super::queue::Arg;
use crate::error::{Error, Result};

const WORK_ITEMS: u32 = 256;

pub(super) fn run(device: &Device) -> Result<()> {
    let inputs: Vec<u32> = (0..=WORK_ITEMS).map(|slot| slot * 0x0001_0003).collect();
    let products = inputs.iter().map(|&input| u64::from(input).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let mut expected: Vec<u32> = products.clone().map(|product| (product >> 29) as u32).collect();
    expected[0] = products.map(u64::count_ones).sum();

    let mut kernel = device.kernel(include_str!("../../kernels/self_test.cl"), "self_test")?;
    let group_size = 1 << kernel.max_work_group.clamp(1, 64).ilog2();
    let buffer = device.upload(&inputs)?;
    let mut results = vec![0u32; inputs.len()];
    device.queue()?.run(|batch| {
        batch.launch(
            &mut kernel,
            &[Arg::Buffer(&buffer)],
            [WORK_ITEMS as usize / group_size],
            [group_size],
        )?;
        batch.read(&buffer, 0, &mut results)
    })?;
    if results != expected {
        return Err(Error::device("the device computed wrong results"));
    }
    Ok(())
}
