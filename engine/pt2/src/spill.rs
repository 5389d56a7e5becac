//! Where unpacked members are kept, so that the heap does not grow with compressed weights.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use circlet_engine::Bytes;
use memmap2::MmapOptions;

/// Members stay in memory until they come to this many bytes.
const IN_MEMORY: u64 = 32 << 20;

/// A smaller member always does, as a process can have only so many maps.
const WORTH_A_MAP: u64 = 64 << 10;

#[derive(Default)]
pub struct Spill {
    in_memory: u64,
    /// Has no name, so it goes with its last map.
    file: Option<File>,
}

impl Spill {
    /// Gives what `fill` writes, which is `size` bytes.
    pub fn keep(
        &mut self,
        size: u64,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Bytes> {
        if size < WORTH_A_MAP || self.in_memory + size <= IN_MEMORY {
            self.in_memory += size;
            let mut data = Vec::new();
            data.try_reserve_exact(size as usize)?;
            return fill(&mut data).map(|()| data.into());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = file.metadata()?.len().next_multiple_of(WORTH_A_MAP);
        file.seek(SeekFrom::Start(start))?;
        let mut writer = BufWriter::with_capacity(1 << 20, &*file);
        fill(&mut writer)?;
        writer.flush()?;
        // SAFETY: nothing else can open the file, and later members are written after this one.
        let map = unsafe { MmapOptions::new().offset(start).map(&*file) }?;
        Ok(Bytes::from_owner(map))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_past_the_memory_keep_their_bytes() {
        let mut spill = Spill { in_memory: IN_MEMORY - 70_000, file: None };
        let members = [70_000, 65_537, 5, 300_001, 65_536]
            .map(|size| (0..size).map(|n| (n % 251 + size) as u8).collect::<Vec<_>>());
        let kept = members
            .each_ref()
            .map(|data| spill.keep(data.len() as u64, |into| into.write_all(data)).unwrap());
        assert!(kept == members);
        assert_eq!(spill.in_memory, IN_MEMORY + 5);
    }
}
