//! The inputs that carry a model's state, and their first values.

use circlet_engine::{Array, Model, Number, Port};
use circlet_pt2::{STATE_KEY_PREFIX, STATE_NAMES_KEY};

use crate::rewrite::ports;
use crate::{Arrays, Error};

/// Of the first value of that state, in the metadata.
pub fn key(name: &str) -> String {
    format!("{STATE_KEY_PREFIX}{name}")
}

pub fn names(model: &Model) -> Vec<String> {
    let text = model.metadata.get(STATE_NAMES_KEY).map(|names| String::from_utf8_lossy(names));
    text.iter().flat_map(|text| text.split('\n')).map(str::to_owned).collect()
}

fn inputs(model: &Model, graph: usize) -> Vec<&Port> {
    let names = names(model);
    model.graphs[graph].inputs().iter().filter(|port| names.contains(&port.name)).collect()
}

/// What to feed the state of a model on its first call. Later calls take the outputs of the same names.
pub fn initial_state(model: &Model) -> Result<Arrays, Error> {
    first_values(model, 0)
}

pub(crate) fn first_values(model: &Model, graph: usize) -> Result<Arrays, Error> {
    let arrays = inputs(model, graph).into_iter().map(|Port { name, tensor, .. }| {
        let ty = model.graphs[graph].ty(*tensor);
        let array = ty.dims().and_then(|shape| match model.metadata.get(&key(name)) {
            Some(bytes) => Array::from_bytes(ty.dtype.storage, &shape, bytes.clone()),
            None => Some(Array::filled(ty.dtype.storage, &shape, Number::Int(0))),
        });
        let misfit = || format!("the first value of the state {name:?} does not fit {ty}");
        Ok((name.clone(), array.ok_or_else(|| Error::Input(misfit().into()))?))
    });
    arrays.collect::<Result<_, _>>().map(Arrays)
}

/// Stores the `first` values again, in the types and layouts that their inputs have come to have.
pub(crate) fn follow_inputs(
    model: &mut Model,
    first: Arrays,
    channels_last: &[String],
) -> Result<(), Error> {
    let dtypes =
        inputs(model, 0).into_iter().map(|port| model.graphs[0].ty(port.tensor).dtype.clone());
    for ((name, mut array), dtype) in first.0.into_iter().zip(dtypes.collect::<Vec<_>>()) {
        if dtype.storage == array.scalar() && channels_last.is_empty() {
            continue;
        }
        if dtype.quantization.is_some() {
            return Err(Error::Options(format!(
                "--quantized-io cannot quantise the state {name:?}"
            )));
        }
        if array.shape().len() == 4 && ports::is_among(&name, channels_last) {
            array = array.permute(&ports::TO_NHWC);
        }
        if let Some(number) = array.numbers().find(|number| !number.fits(dtype.storage)) {
            return Err(Error::Options(format!(
                "the state {name:?} starts at {number}, which its {dtype} port cannot hold"
            )));
        }
        let stored = model.metadata.entry(key(&name));
        stored.and_modify(|bytes| *bytes = array.convert(dtype.storage).to_bytes());
    }
    Ok(())
}
