//! Finds the program and its weights in each of the archive layouts.

use circlet_engine::Bytes;

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::foreign;
use crate::pages::{Pass, Release};
use crate::weights::Weights;

/// Where torch 2.6 and 2.7 keep the program.
const FLAT_PROGRAM: &str = "serialized_exported_program.json";

/// The program's JSON, and its weights.
pub fn open(bytes: Bytes, release: &Release) -> Result<(Bytes, Weights)> {
    if !bytes.starts_with(b"PK") {
        return Err(foreign::plain_file(&bytes));
    }
    let mut archive = Archive::open(bytes)?;
    if !archive.enter_folder_of("archive_format") {
        archive.enter_folder_of(FLAT_PROGRAM);
    }
    archive.check_byte_order()?;

    if let Some(json) = archive.take(FLAT_PROGRAM)? {
        let mut weights = Weights::new(archive);
        weights.add_pickle("serialized_state_dict.pt")?;
        weights.add_pickle("serialized_constants.pt")?;
        return Ok((with_quoted_non_finite(json, release), weights));
    }
    let name = program_name(&archive)?;
    let json = archive.take(&format!("models/{name}.json"))?.unwrap_or_default();
    let mut weights = Weights::new(archive);
    for kind in ["weights", "constants"] {
        weights.add_pickle(&format!("data/{kind}/{name}.pt"))?;
        weights.add_config(&format!("data/{kind}"), &format!("{name}_{kind}_config.json"))?;
    }
    Ok((json, weights))
}

fn program_name(archive: &Archive) -> Result<String> {
    let names = archive.names().filter_map(|n| n.strip_prefix("models/")?.strip_suffix(".json"));
    match names.collect::<Vec<_>>()[..] {
        [] => Err(foreign::archive(archive)),
        [only] => Ok(only.to_owned()),
        ref several => Err(Error::Unsupported(format!(
            "the file holds several programs, {several:?}; save one alone with torch.export.save"
        ))),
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
