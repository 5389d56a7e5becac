//! Parameters, buffers and constants, as views of the storages that hold them.

use std::ops::Range;

use circlet_engine::{Array, Bytes, Scalar, TensorType};
use rustc_hash::FxHashMap;

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::layout::{Layout, MOST_DIMENSIONS};
use crate::pickle::{Id, Object, Pickle};
use crate::schema::{self, Kind, WeightsConfig};

/// A tensor whose strides repeat elements may stand for this many bytes more than it stores.
const MOST_REPEATED_BYTES: usize = 256 << 20;

const NO_DATA: &str = "has no data, as happens on the meta device and with fake tensors; \
    load the real weights before the export";
const NOT_PLAIN: &str = "is not a plain tensor; \
    after torchao's quantize_, save what run_decompositions({}) makes of the exported program, \
    or give the model to circlet.convert; replace other subclasses and custom objects with plain tensors";
const GARBLED: &str = "has a garbled description; export the model again";

struct Entry {
    /// `None` if Circle has no such type.
    element: Option<(Scalar, Kind)>,
    layout: Layout,
    storage: Storage,
}

enum Storage {
    /// Read only if it is needed.
    Member(String),
    Nested(Option<Bytes>),
}

pub struct Stored {
    pub array: Array,
    /// The addresses from its first element to its last.
    pub span: Range<usize>,
}

pub struct Weights {
    archive: Archive,
    /// By qualified name. An entry that cannot be used says why.
    entries: FxHashMap<String, Result<Entry, &'static str>>,
}

impl Weights {
    pub fn new(archive: Archive) -> Weights {
        Weights { archive, entries: FxHashMap::default() }
    }

    /// Adds the raw tensors that `folder/config` lists, if it exists.
    pub fn add_config(&mut self, folder: &str, config: &str) -> Result<()> {
        let Some(json) = self.archive.member(&format!("{folder}/{config}"))? else { return Ok(()) };
        let listed: WeightsConfig = serde_json::from_slice(&json)
            .map_err(|error| Error::Damaged(format!("cannot read {config:?}: {error}")))?;
        for (name, payload) in listed.config {
            let meta = payload.tensor_meta.filter(|_| !payload.use_pickle).ok_or(NOT_PLAIN);
            let entry = meta.and_then(|meta| {
                Ok(Entry {
                    element: element(meta.dtype),
                    layout: Layout::recorded(&meta).ok_or(GARBLED)?,
                    storage: Storage::Member(format!("{folder}/{}", payload.path_name)),
                })
            });
            self.entries.insert(name, entry);
        }
        Ok(())
    }

    /// Adds the dict of tensors that `torch.save` wrote to `member`, if it exists.
    pub fn add_pickle(&mut self, member: &str) -> Result<()> {
        let Some(bytes) = self.archive.member(member)?.filter(|bytes| !bytes.is_empty()) else {
            return Ok(());
        };
        let garbled = || Error::Damaged(format!("{member:?} is not a dict of tensors"));
        let mut nested = Archive::open(bytes)?;
        nested.enter_folder_of("data.pkl");
        nested.check_byte_order()?;
        let data = nested.member("data.pkl")?.ok_or_else(garbled)?;
        let (pickle, dict) = Pickle::parse(&data).ok_or_else(garbled)?;
        for pair in pickle.items(dict).ok_or_else(garbled)?.chunks_exact(2) {
            let name = pickle.text(pair[0]).ok_or_else(garbled)?;
            let entry = match rebuild_arguments(&pickle, pair[1]).and_then(|a| tensor(&pickle, a)) {
                Ok((element, layout, key)) => {
                    let storage = Storage::Nested(nested.member(&format!("data/{key}"))?);
                    Ok(Entry { element, layout, storage })
                }
                Err(problem) => Err(problem),
            };
            self.entries.insert(name.to_owned(), entry);
        }
        Ok(())
    }

    /// The tensor called `name`, which the graph says is of type `ty`. Of 8-bit floats, it gives the bits.
    pub fn load(&mut self, name: &str, ty: &TensorType, kind: Kind) -> Result<Stored> {
        let missing = || Error::weight(name, "is missing from the archive; export the model again");
        let entry = self.entries.get(name).ok_or_else(missing)?;
        let Entry { element, layout, storage } =
            entry.as_ref().map_err(|problem| Error::weight(name, *problem))?;
        let found = element
            .filter(|(_, own)| *own == kind)
            .map(|(scalar, _)| TensorType::new(scalar, layout.sizes.iter().copied()));
        let (Some(shape), true) = (ty.dims(), found.as_ref() == Some(ty)) else {
            let problem = format!("is not the {ty} that the graph takes; export the model again");
            return Err(Error::weight(name, problem));
        };
        let data = match storage {
            Storage::Member(path) => self.archive.member(path)?,
            Storage::Nested(data) => data.clone(),
        };
        let data = data.ok_or_else(missing)?;
        let (address, length) = (data.as_ptr() as usize, data.len());

        let scalar = if let Kind::Float8(_) = kind { Scalar::U8 } else { ty.dtype.storage };
        let offset = layout.offset as usize;
        let strides = layout.strides.iter().map(|stride| *stride as isize).collect();
        let array = Array::strided(scalar, shape, strides, offset, data).ok_or_else(|| {
            let short =
                format!("needs more than the {length} bytes stored; export the model again");
            Error::weight(name, if length == 0 { NO_DATA.into() } else { short })
        })?;
        if array.len() * scalar.bytes() > length + MOST_REPEATED_BYTES {
            let problem = format!("repeats {length} bytes to make a {ty}; call expand in forward");
            return Err(Error::weight(name, problem));
        }
        let start = if array.is_empty() { 0 } else { address + offset * scalar.bytes() };
        Ok(Stored { array, span: start..start + layout.extent() as usize * scalar.bytes() })
    }
}

/// The arguments of the `_rebuild_tensor` call under whatever wraps it.
fn rebuild_arguments<'p>(pickle: &'p Pickle, id: Id) -> Result<&'p [Id], &'static str> {
    const MOST_WRAPPERS: usize = 4;
    let call = |id| match pickle.get(id) {
        Object::Call { callee, arguments } => Ok((*callee, *arguments)),
        _ => Err(NOT_PLAIN),
    };
    let (mut callee, mut arguments) = call(id)?;
    for _ in 0..MOST_WRAPPERS {
        let items = pickle.items(arguments).ok_or(GARBLED)?;
        (callee, arguments) = match (pickle.torch_name(callee).ok_or(NOT_PLAIN)?, items) {
            ("_rebuild_tensor_v2" | "_rebuild_tensor_v3", _) => return Ok(items),
            ("_rebuild_parameter" | "_rebuild_parameter_with_state", [data, ..]) => call(*data)?,
            ("_rebuild_from_type_v2", [function, class, arguments, ..])
                if pickle.torch_name(*class) == Some("Tensor") =>
            {
                (*function, *arguments)
            }
            ("_rebuild_meta_tensor_no_storage" | "_reconstruct_fake_tensor", _) => {
                return Err(NO_DATA);
            }
            _ => return Err(NOT_PLAIN),
        };
    }
    Err(NOT_PLAIN)
}

/// A tensor's type, its layout and the key of its storage.
type Pickled<'a> = (Option<(Scalar, Kind)>, Layout, &'a str);

fn tensor<'a>(pickle: &Pickle<'a>, arguments: &[Id]) -> Result<Pickled<'a>, &'static str> {
    let [storage, offset, sizes, strides, _requires_grad, _hooks, extra @ ..] = arguments else {
        return Err(GARBLED);
    };
    if extra.iter().any(|flags| pickle.items(*flags).is_some_and(|flags| !flags.is_empty())) {
        return Err("is a lazy negation or conjugate; call resolve_neg() before the export");
    }
    let Object::Persistent(storage) = pickle.get(*storage) else { return Err(GARBLED) };
    let Some([_, class, key, ..]) = pickle.items(*storage) else { return Err(GARBLED) };
    // An untyped storage comes with a dtype.
    let type_name = extra.iter().chain([class]).find_map(|id| pickle.torch_name(*id));
    let ints = |id: &Id| -> Option<Vec<i64>> {
        let items = pickle.items(*id).filter(|items| items.len() <= MOST_DIMENSIONS)?;
        items.iter().map(|item| pickle.int(*item)).collect()
    };
    let layout = || Layout::new(ints(sizes)?, ints(strides)?, pickle.int(*offset)?);
    let (layout, key) = layout().zip(pickle.text(*key)).ok_or(GARBLED)?;
    let element = type_name.and_then(pickled_dtype).and_then(element);
    Ok((element, layout.for_kind(element.map_or(Kind::Plain, |(_, kind)| kind)), key))
}

fn element(dtype: u32) -> Option<(Scalar, Kind)> {
    Some((schema::scalar(dtype).ok()?, schema::kind(dtype)))
}

/// The number that the schema has for it.
fn pickled_dtype(name: &str) -> Option<u32> {
    Some(match name {
        "ByteStorage" => 1,
        "CharStorage" => 2,
        "ShortStorage" => 3,
        "IntStorage" => 4,
        "LongStorage" => 5,
        "HalfStorage" => 6,
        "FloatStorage" => 7,
        "DoubleStorage" => 8,
        "ComplexFloatStorage" => 10,
        "ComplexDoubleStorage" => 11,
        "BoolStorage" => 12,
        "BFloat16Storage" => 13,
        "uint16" => 28,
        "float8_e4m3fn" => 29,
        "float8_e5m2" => 30,
        "uint32" => 34,
        "uint64" => 35,
        _ => return None,
    })
}
