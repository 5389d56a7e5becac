//! Replacing the output only once the new one is whole.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::Error;

pub fn ensure_distinct(input: &Path, output: &Path) -> Result<(), Error> {
    match (input.canonicalize(), output.canonicalize()) {
        (Ok(a), Ok(b)) if a == b => {
            Err(Error::Options(format!("{} is an input; name another output", output.display())))
        }
        _ => Ok(()),
    }
}

pub fn save(path: &Path, contents: &[u8]) -> Result<(), Error> {
    replace(path, |file| file.write_all(contents).map_err(Error::io(path)))
}

/// Lets `write` fill a file beside `path`, which then takes its place. A device or pipe is written
/// to directly.
pub fn replace<T>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<T, Error>,
) -> Result<T, Error> {
    let failed = Error::io(path);
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&mut File::create(path).map_err(&failed)?);
    }
    // Through a link, the file that it points to is what gets replaced.
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = real.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    let create = |path: &Path| File::create_new(path);
    let mut draft = builder.prefix(".circlet-").make_in(folder, create).map_err(&failed)?;
    let result = write(draft.as_file_mut())?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions()).map_err(&failed)?;
    }
    draft.persist(&real).map_err(|refused| failed(refused.error))?;
    Ok(result)
}
