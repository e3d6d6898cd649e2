//! A matcher's tables in device memory, and the kernel source that reads them.

use crate::device::{Buffer, Device};
use crate::engine::Matcher;
use crate::error::Result;
use crate::planes::MARGIN;
use crate::simd::BlockHash;
use crate::wu_manber::{FirstLevel, Group, Layout};

pub(super) const TILES_PER_ITEM: usize = 8;
pub(super) const MAX_GROUP_SIZE: usize = 256;
/// The words of the kernel's `Group`.
const GROUP_WORDS: usize = 23 + 2 * 128;

pub(in crate::engine) struct Resident {
    pub(super) variant: Variant,
    /// Spans, needle letters, letter sets, edit symbols and edit masks.
    pub(super) needles: [Buffer<'static>; 5],
    /// For each group, its parameters and then its tables.
    pub(super) groups: Vec<[Buffer<'static>; 6]>,
    pub(super) direct: Buffer<'static>,
}

/// What the kernels are compiled for. Everything else is an argument, so a few programs serve all
/// searches and the driver's cache usually has them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Variant {
    pub packed: bool,
    edit_words: usize,
}

impl Variant {
    /// The starts for each work-item of the direct kernel. Edit distance needs a run-up, so it takes more.
    pub fn direct_starts(self) -> usize {
        if self.edit_words > 0 { 256 * self.edit_words } else { 32 }
    }

    pub fn source(self) -> String {
        let defines = [
            ("PACKED", usize::from(self.packed)),
            ("MARGIN", MARGIN),
            ("EDIT_WORDS", self.edit_words),
            ("TILES_PER_ITEM", TILES_PER_ITEM),
            ("MAX_GROUP_SIZE", MAX_GROUP_SIZE),
            ("DIRECT_STARTS", self.direct_starts()),
        ];
        let defines: String =
            defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
        defines
            + include_str!("../../../kernels/scan/text.cl")
            + include_str!("../../../kernels/scan/verify.cl")
            + include_str!("../../../kernels/scan/wu_manber.cl")
            + include_str!("../../../kernels/scan/profile.cl")
    }
}

impl Resident {
    /// Uploads the tables and builds the program.
    pub(in crate::engine) fn new(matcher: &Matcher, device: &'static Device) -> Result<Self> {
        let database = matcher.database();
        let edits = database.edits.as_ref();
        let variant = Variant {
            packed: database.layout == Layout::Packed,
            edit_words: edits.map_or(0, |edits| edits.words),
        };
        device.kernel(&variant.source(), "wu_manber")?;
        let needles = [
            device.upload(&database.needles.spans)?,
            device.upload(&database.needles.letters)?,
            device.upload(&matcher.needles.letters.sets)?,
            device.upload(edits.map_or(&[][..], |edits| &edits.symbol_of))?,
            device.upload(edits.map_or(&[][..], |edits| &edits.masks))?,
        ];
        let upload_group = |group: &Group| {
            let [filter, shifts, buckets, prefixes, targets] =
                group.tables().map(|table| device.upload(table));
            Ok([device.upload(&parameters(group))?, filter?, shifts?, buckets?, prefixes?, targets?])
        };
        let groups = database.groups.iter().map(upload_group).collect::<Result<_>>()?;
        Ok(Self { variant, needles, groups, direct: device.upload(&database.direct)? })
    }
}

/// The kernel's `Group`, field by field.
fn parameters(group: &Group) -> Vec<u32> {
    let hash = |hash: BlockHash| hash.masks.into_iter().chain(hash.multipliers);
    let gate = if let FirstLevel::Gate(gate) = &group.first_level { &gate[..] } else { &[] };
    let mut words = vec![group.window as u32, group.block as u32, group.stride as u32];
    words.extend(
        hash(group.blocks.probe.hash)
            .chain([group.blocks.probe.word_shift])
            .chain(group.blocks.probe.bit_shifts),
    );
    words.extend([
        group.shift_index.multiplier,
        group.shift_index.shift,
        group.bucket_index.whole_blocks as u32,
    ]);
    words.extend(hash(group.bucket_index.whole).chain(hash(group.bucket_index.last)));
    words.extend([group.bucket_index.shift, gate.len() as u32]);
    words.extend(gate.iter().flat_map(|&(offset, set)| [offset as u32, u32::from(set)]));
    words.resize(GROUP_WORDS, 0);
    words
}
