//! A zip archive in memory, whose stored members are handed out without a copy.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
use std::io::{self, Cursor, Read, Write};

use circlet_engine::Bytes;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use zip::{CompressionMethod, ZipArchive};

use crate::error::{Error, Result};
use crate::spill::Spill;

/// Compressed members may unpack to this many bytes, and this many times the archive's size.
const UNPACKED_BYTES: u64 = 128 << 20;
const UNPACKED_FACTOR: u64 = 16;

/// Compressed JSON may hold this many values, and so many more for each of its bytes. Each takes
/// memory when it is parsed.
const UNPACKED_VALUES: usize = 1 << 20;
const VALUES_PER_BYTE: usize = 4;

/// A zip ends with a record that has this signature, and a comment of less than 64 KiB.
const END_SIGNATURE: &[u8] = b"PK\x05\x06";
const LONGEST_END: usize = 22 + 0xffff;

pub struct Archive {
    bytes: Bytes,
    zip: ZipArchive<Cursor<Bytes>>,
    members: BTreeMap<String, usize>,
    unpacked: FxHashMap<usize, Bytes>,
    spill: Spill,
    /// How many more bytes may be unpacked.
    allowance: u64,
}

impl Archive {
    pub fn open(bytes: Bytes) -> Result<Archive> {
        let cut = || Error::Damaged("it is cut short, before the end of its zip archive".into());
        let end = &bytes[bytes.len().saturating_sub(LONGEST_END)..];
        if !end.windows(END_SIGNATURE.len()).rev().any(|window| window == END_SIGNATURE) {
            return Err(cut());
        }
        let zip = ZipArchive::new(Cursor::new(bytes.clone()))
            .map_err(|error| Error::Damaged(format!("it is cut short or garbled ({error})")))?;
        // The end that was found belongs to an archive nested in this one.
        if zip.offset() != 0 {
            return Err(cut());
        }
        let names = zip.file_names().map(|name| name.replace('\\', "/"));
        let members = names.zip(0..).filter(|(name, _)| !is_finder_data(name)).collect();
        let allowance = UNPACKED_BYTES + UNPACKED_FACTOR * bytes.len() as u64;
        Ok(Archive {
            bytes,
            zip,
            members,
            unpacked: FxHashMap::default(),
            spill: Spill::default(),
            allowance,
        })
    }

    /// In sorted order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.members.keys().map(String::as_str)
    }

    /// As they were added.
    pub fn names_in_order(&self) -> impl Iterator<Item = &str> {
        self.members.iter().sorted_by_key(|(_, index)| **index).map(|(name, _)| name.as_str())
    }

    /// Makes names relative to the outermost folder that holds `marker`, if there is one.
    pub fn enter_folder_of(&mut self, marker: &str) -> bool {
        let folders = self.names().filter_map(|name| name.strip_suffix(marker));
        let folders = folders.filter(|folder| folder.is_empty() || folder.ends_with('/'));
        let Some(folder) = folders.min_by_key(|folder| folder.len()) else { return false };
        let inside = |(name, index): (&String, &usize)| {
            Some((name.strip_prefix(folder)?.to_owned(), *index))
        };
        self.members = self.members.iter().filter_map(inside).collect();
        true
    }

    /// The same bytes each time, so that tensors with one storage are seen to share it.
    pub fn member(&mut self, name: &str) -> Result<Option<Bytes>> {
        let Some(&index) = self.members.get(name) else { return Ok(None) };
        if let Some(bytes) = self.unpacked.get(&index) {
            return Ok(Some(bytes.clone()));
        }
        let damaged = |why: &dyn Display| Error::Damaged(format!("cannot read {name:?}: {why}"));
        let member = self.zip.by_index(index).map_err(|error| damaged(&error))?;
        let size = member.size();
        if member.compression() == CompressionMethod::Stored {
            let range = member.data_start().and_then(|start| {
                Some(usize::try_from(start).ok()?..usize::try_from(start.checked_add(size)?).ok()?)
            });
            let data = range.filter(|_| size == member.compressed_size());
            let data = data.and_then(|range| self.bytes.get(range));
            let data = data.ok_or_else(|| damaged(&"its recorded size is wrong"))?;
            return Ok(Some(self.bytes.slice_ref(data)));
        }

        let (archive_size, packed_size) = (self.bytes.len(), member.compressed_size() as usize);
        let bomb = |amount: String| {
            Error::Limit(format!(
                "{name:?} unpacks to {amount}, too many for an archive of {archive_size} bytes; \
                 if it is no zip bomb, zip it again without compression (zip -0)"
            ))
        };
        self.allowance =
            self.allowance.checked_sub(size).ok_or_else(|| bomb(format!("{size} bytes")))?;
        let data = self.spill.keep(size, |into| copy_exactly(member, size, into));
        let data = data.map_err(|error| match error.kind() {
            InvalidData | InvalidInput | UnexpectedEof => damaged(&error),
            _ => Error::Limit(format!(
                "cannot unpack {name:?}: {error}; make room in memory and in the temporary folder, \
                 or zip it again without compression (zip -0)"
            )),
        })?;
        if name.ends_with(".json") {
            let values = data.iter().filter(|byte| **byte == b',').count();
            if values > UNPACKED_VALUES + VALUES_PER_BYTE * packed_size.min(archive_size) {
                return Err(bomb(format!("{values} values")));
            }
        }
        Ok(Some(self.unpacked.entry(index).or_insert(data).clone()))
    }

    /// As [`Archive::member`], for one that is read once: what was unpacked goes with the result.
    pub fn take(&mut self, name: &str) -> Result<Option<Bytes>> {
        let bytes = self.member(name)?;
        if let Some(index) = self.members.get(name) {
            self.unpacked.remove(index);
        }
        Ok(bytes)
    }

    /// Refuses an archive whose `byteorder` member says that its numbers are big-endian.
    pub fn check_byte_order(&mut self) -> Result<()> {
        match self.member("byteorder")? {
            Some(order) if order.starts_with(b"big") => Err(Error::Unsupported(
                "the weights are big-endian; export the model on a little-endian machine".into(),
            )),
            _ => Ok(()),
        }
    }
}

fn copy_exactly(member: impl Read, size: u64, into: &mut dyn Write) -> io::Result<()> {
    let mut limited = member.take(size);
    let copied = io::copy(&mut limited, into)?;
    // Reading on to the end has the checksum compared.
    match (copied == size, limited.into_inner().read(&mut [0])?) {
        (true, 0) => Ok(()),
        _ => Err(io::Error::new(InvalidData, "its recorded size is wrong")),
    }
}

/// What macOS adds to the archives that it makes.
fn is_finder_data(name: &str) -> bool {
    name.split('/').any(|part| part == "__MACOSX" || part.starts_with("._"))
}
