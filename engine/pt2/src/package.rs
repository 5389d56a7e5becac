//! Finds the program and its weights in each of the archive layouts.

use circlet_engine::Bytes;

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::foreign;
use crate::pages::{Pass, Release};
use crate::weights::Weights;

/// Where torch 2.6 and 2.7 keep the program.
const FLAT_PROGRAM: &str = "serialized_exported_program.json";

pub fn archive(bytes: Bytes) -> Result<Archive> {
    if !bytes.starts_with(b"PK") {
        return Err(foreign::plain_file(&bytes));
    }
    let mut archive = Archive::open(bytes)?;
    if !archive.enter_folder_of("archive_format") {
        archive.enter_folder_of(FLAT_PROGRAM);
    }
    Ok(archive)
}

/// The JSON and the weights of the program of that name, or of the only one.
pub fn open(bytes: Bytes, name: Option<&str>, release: &Release) -> Result<(Bytes, Weights)> {
    let mut archive = archive(bytes)?;
    archive.check_byte_order()?;

    if let Some(json) = archive.take(FLAT_PROGRAM)? {
        let mut weights = Weights::new(archive);
        weights.add_pickle("serialized_state_dict.pt")?;
        weights.add_pickle("serialized_constants.pt")?;
        return Ok((with_quoted_non_finite(json, release), weights));
    }
    let name = program_name(&archive, name)?;
    let json = archive.take(&format!("models/{name}.json"))?.unwrap_or_default();
    let mut weights = Weights::new(archive);
    for kind in ["weights", "constants"] {
        weights.add_pickle(&format!("data/{kind}/{name}.pt"))?;
        weights.add_config(&format!("data/{kind}"), &format!("{name}_{kind}_config.json"))?;
    }
    Ok((json, weights))
}

/// In the archive's order.
pub fn program_names(archive: &Archive) -> Vec<String> {
    let names =
        archive.names_in_order().filter_map(|n| n.strip_prefix("models/")?.strip_suffix(".json"));
    names.map(str::to_owned).collect()
}

fn program_name(archive: &Archive, wanted: Option<&str>) -> Result<String> {
    match (&program_names(archive)[..], wanted) {
        ([], _) => Err(foreign::archive(archive)),
        ([only], None) => Ok(only.clone()),
        (all, Some(name)) if all.iter().any(|own| own == name) => Ok(name.to_owned()),
        (all, _) => Err(Error::Unsupported(format!("name one of the file's programs, {all:?}"))),
    }
}

/// Torch 2.6 writes bare `Infinity` and `NaN`, which are not JSON. Later versions quote them.
fn with_quoted_non_finite(json: Bytes, release: &Release) -> Bytes {
    const WORDS: [&[u8]; 3] = [b"Infinity", b"-Infinity", b"NaN"];
    let mut pass = Pass::new(&json, release);
    let (mut quotes, mut at, mut in_string) = (Vec::new(), 0, false);
    while let Some(byte) = json.get(at) {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => at += 1,
            b'I' | b'-' | b'N' if !in_string => {
                if let Some(word) = WORDS.iter().find(|word| json[at..].starts_with(word)) {
                    quotes.extend([at, at + word.len()]);
                    at += word.len() - 1;
                }
            }
            _ => {}
        }
        pass.reach(at);
        at += 1;
    }
    if quotes.is_empty() { json } else { with_quotes_at(&quotes, &json, release) }
}

fn with_quotes_at(offsets: &[usize], json: &Bytes, release: &Release) -> Bytes {
    let mut pass = Pass::new(json, release);
    let mut quoted = Vec::with_capacity(json.len() + offsets.len());
    let mut offsets = offsets.iter().peekable();
    for at in 0..=json.len() {
        while offsets.next_if_eq(&&at).is_some() {
            quoted.push(b'"');
        }
        quoted.extend(json.get(at));
        pass.reach(at);
    }
    quoted.into()
}
