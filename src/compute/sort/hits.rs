//! Sorting a scan's hits where they were found.

use super::{SortAlgorithm, SortOrder};
use crate::compute::context::Source;
use crate::compute::shape::Form;
use crate::compute::{Compute, DType};
use crate::device::Buffer;
use crate::device::Value::{Borrowed, Memory, U32};
use crate::error::Result;
use crate::hit::Hit;

impl Compute {
    /// Sorts the `count` hits that follow the header in `hits` by start and needle, and waits for that.
    pub(crate) fn sort_hits(&self, hits: &Buffer<'_>, count: usize) -> Result<()> {
        let source = Source::new(&[include_str!("../../../kernels/compute/sort_hits.cl")]);
        let (hits, groups) = (Borrowed(hits), count.div_ceil(self.group));
        let queue_all = || {
            let keys = self.allocate(Form::new(DType::UInt64, &[count])?)?;
            let copy = self.stream.buffer(count * size_of::<Hit>())?;
            self.launch(&source, "take_keys", &[hits, Memory(&copy), keys.arg(), U32(count as u32)], groups)?;
            let (_, order) = self.sort_with_indices(&keys, SortOrder::Ascending, SortAlgorithm::Auto)?;
            self.launch(
                &source,
                "put_in_order",
                &[hits, Memory(&copy), order.arg(), U32(count as u32)],
                groups,
            )
        };
        // Even after a failure, nothing may still be running on the borrowed buffer.
        queue_all().and(self.finish())
    }
}
