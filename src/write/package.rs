//! An nnpackage: a folder with a model, and a manifest that names it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use circlet_circle::Format;
use serde_json::{Value, json};

use super::output;
use crate::Error;

const MANIFEST: &str = "metadata/MANIFEST";

pub fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "nnpkg")
}

/// Has `write` make the model's file at `path`, or within it if that names a package.
pub fn write<T>(
    path: &Path,
    format: Format,
    write: impl FnOnce(&Path) -> Result<T, Error>,
) -> Result<T, Error> {
    if !is_named(path) {
        return write(path);
    }
    if path.is_file() {
        let advice = "an nnpackage is a folder; remove this file, or name another output";
        return Err(Error::io(path)(io::Error::other(advice)));
    }
    let (is_new, name) = (!path.exists(), format!("model.{}", format.extension()));
    let manifest = json!({
        "major-version": "1", "minor-version": "0", "patch-version": "0",
        "models": [name], "model-types": [format.extension()],
    });
    let fill = || {
        for folder in
            [path.to_owned(), path.join("metadata")].iter().filter(|folder| !folder.is_dir())
        {
            fs::create_dir(folder).map_err(Error::io(folder))?;
        }
        let written = write(&path.join(&name))?;
        output::save(&path.join(MANIFEST), format!("{manifest:#}\n").as_bytes())?;
        Ok(written)
    };
    fill().inspect_err(|_| drop(is_new.then(|| fs::remove_dir_all(path))))
}

/// Saves the contents of a model's file.
pub fn save(path: &Path, contents: &[u8]) -> Result<(), Error> {
    write(path, Format::of_file(contents).unwrap_or_default(), |file| output::save(file, contents))
}

/// The file of the package's first model.
pub fn model_in(package: &Path) -> io::Result<PathBuf> {
    let text = fs::read(package.join(MANIFEST));
    let text = text.map_err(|why| io::Error::new(why.kind(), format!("{MANIFEST}: {why}")))?;
    let manifest: Value = serde_json::from_slice(&text).unwrap_or_default();
    let name = manifest["models"][0]
        .as_str()
        .ok_or_else(|| io::Error::other(format!("{MANIFEST} names no model")))?;
    Ok(package.join(name))
}
