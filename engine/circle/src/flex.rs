//! The options of a custom operator, as a FlexBuffer map.

use circlet_engine::Value;
use flexbuffers::{Builder, FlexBufferType as Kind, Reader};

use crate::error::{Fallible, ensure};

/// How deep lists are read, and how many times over the bytes may be.
const DEEPEST: usize = 8;
const MOST_REPEATS: usize = 64;

/// A map and a vector take their items through methods of the same names, but share no trait.
macro_rules! push {
    ($into:ident $([$key:expr])?, $value:expr) => {
        match $value {
            Value::None => $into.push($($key,)? ()),
            Value::Bool(flag) => $into.push($($key,)? *flag),
            Value::Float(number) => $into.push($($key,)? *number),
            Value::Str(text) => $into.push($($key,)? &**text),
            Value::DType(dtype) => $into.push($($key,)? dtype.storage.name()),
            Value::Graph(index) => $into.push($($key,)? *index as i64),
            Value::List(items) => vector($into.start_vector($($key)?), items)?,
            other => {
                let number = other.as_int().ok_or(format!("{other} is known only at run time"))?;
                $into.push($($key,)? number)
            }
        }
    };
}

pub fn map(entries: &[(&str, &Value)]) -> Fallible<Vec<u8>> {
    let mut builder = Builder::default();
    let mut map = builder.start_map();
    for (index, (key, value)) in entries.iter().enumerate() {
        ensure!(entries[..index].iter().all(|(other, _)| other != key), "`{key}` is set twice");
        push!(map[key], value);
    }
    map.end_map();
    Ok(builder.take_buffer())
}

fn vector(mut into: flexbuffers::VectorBuilder, items: &[Value]) -> Fallible<()> {
    for item in items {
        push!(into, item);
    }
    Ok(())
}

/// The entries of a map of numbers, text and lists. `None` if the bytes are anything else.
pub fn entries(bytes: &[u8]) -> Option<Vec<(String, Value)>> {
    if bytes.is_empty() {
        return Some(vec![]);
    }
    let map = Reader::get_root(bytes).ok()?.get_map().ok()?;
    // A vector can hold itself, or one long string many times.
    let mut allowance = bytes.len() * MOST_REPEATS;
    let keys = map.keys_vector();
    let entry = |index| {
        let key = keys.index(index).ok()?.get_key().ok()?;
        allowance = allowance.checked_sub(1 + key.len())?;
        Some((key.to_owned(), value(&map.index(index).ok()?, DEEPEST, &mut allowance)?))
    };
    (0..map.len()).map(entry).collect()
}

fn value(reader: &Reader<&[u8]>, depth: usize, allowance: &mut usize) -> Option<Value> {
    *allowance = allowance.checked_sub(1)?;
    Some(match reader.flexbuffer_type() {
        Kind::Null => Value::None,
        Kind::Bool => reader.get_bool().ok()?.into(),
        Kind::Int | Kind::IndirectInt => reader.get_i64().ok()?.into(),
        Kind::UInt | Kind::IndirectUInt => i64::try_from(reader.get_u64().ok()?).ok()?.into(),
        Kind::Float | Kind::IndirectFloat => reader.get_f64().ok()?.into(),
        Kind::String => {
            let text = reader.get_str().ok()?;
            *allowance = allowance.checked_sub(text.len())?;
            text.into()
        }
        kind if kind.is_vector() && kind != Kind::Map => {
            let (items, depth) = (reader.get_vector().ok()?, depth.checked_sub(1)?);
            let items =
                (0..items.len()).map(|index| value(&items.index(index).ok()?, depth, allowance));
            Value::list(items.collect::<Option<Vec<_>>>()?)
        }
        _ => return None,
    })
}
