//! Writing a rewritten model, within what the target can load.

use std::fs::File;
use std::path::Path;
use std::time::Instant;

use circlet_circle::{Error as CircleError, Summary, WriteOptions};
use circlet_engine::Model;
use circlet_engine::rewrite::Target;

use crate::read::source::{self, Source};
use crate::{Converter, Error};

pub mod output;
#[cfg(unix)]
mod sink;

impl Converter {
    pub(crate) fn write_bytes(&self, model: &Model) -> Result<(Vec<u8>, Summary), Error> {
        let mut circle = Vec::new();
        let written = circlet_circle::write(model, &self.write_options(), &mut circle);
        let checked =
            written.and_then(|summary| circlet_circle::validate(&circle).map(|()| summary));
        Ok((circle, checked.map_err(|error| self.output_error(error))?))
    }

    /// Weights that are views of `source` are copied from its file.
    pub(crate) fn write_file(
        &self,
        model: &Model,
        source: Option<&Source>,
        path: &Path,
    ) -> Result<Summary, Error> {
        let start = Instant::now();
        let written = output::replace(path, |file| {
            let written = match output::is_stream(path) {
                true => circlet_circle::write(model, &self.write_options(), file),
                false => self.fill(file, model, source),
            };
            written.map_err(|error| match error {
                CircleError::Io(cause) => Error::io(path)(cause),
                other => self.output_error(other),
            })
        })?;
        tracing::info!("write: {:.1?}, {} bytes", start.elapsed(), written.bytes);
        Ok(written)
    }

    fn fill(
        &self,
        file: &mut File,
        model: &Model,
        source: Option<&Source>,
    ) -> Result<Summary, CircleError> {
        let options = self.write_options();
        #[cfg(unix)]
        let written = circlet_circle::write_to(
            model,
            &options,
            &sink::FileSink::new(file, source, &self.listener),
        )?;
        #[cfg(not(unix))]
        let written = circlet_circle::write(model, &options, file)?;
        // What passed through from another file may be newer than the schema.
        if crate::tools::undeclared(model).is_empty() {
            circlet_circle::validate(&source::mapped(file)?)?;
        }
        Ok(written)
    }

    pub(crate) fn write_options(&self) -> WriteOptions {
        let file = Target::new(&self.book, &self.options.target).file_limits(&self.book);
        WriteOptions {
            largest_file: file.largest.unwrap_or(u64::MAX),
            output_shape_signatures: file.dynamic_outputs.unwrap_or(true),
            ..WriteOptions::default()
        }
    }

    fn output_error(&self, error: CircleError) -> Error {
        Error::Output(match error {
            CircleError::TooLarge { .. } => {
                format!("{error} for {}; `--target one` writes larger files", self.options.target)
                    .into()
            }
            other => other.into(),
        })
    }
}
