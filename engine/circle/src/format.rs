//! The two kinds of file. Circle's schema is TFLite's, with some operators and types more.

/// What a file says that it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Circle,
    Tflite,
}

impl Format {
    const ALL: [Format; 2] = [Format::Circle, Format::Tflite];

    pub fn of_file(bytes: &[u8]) -> Option<Format> {
        let identifier = bytes.get(4..8)?;
        Format::ALL.into_iter().find(|format| format.identifier().as_bytes() == identifier)
    }

    /// The one that a file of this name should have.
    pub fn of_path(path: &std::path::Path) -> Option<Format> {
        let extension = path.extension()?;
        Format::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    pub fn identifier(self) -> &'static str {
        match self {
            Format::Circle => "CIR0",
            Format::Tflite => "TFL3",
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Format::Circle => "circle",
            Format::Tflite => "tflite",
        }
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Format::Circle => "Circle",
            Format::Tflite => "TFLite",
        })
    }
}
