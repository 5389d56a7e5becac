//! What a failed download or checkout leaves in place of a file, whatever that file's format.

/// What the file is, and what to do about it.
pub fn failed_download(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    let start = bytes[..bytes.len().min(1024)].trim_ascii_start();
    if bytes.is_empty() {
        Some(("an empty file", "copy or make it again"))
    } else if start.starts_with(b"version https://git-lfs") {
        Some(("a Git LFS pointer", "fetch the real file with `git lfs pull`"))
    } else if start.starts_with(b"<") {
        Some(("a web page", "download the file itself, not the page that shows it"))
    } else {
        None
    }
}
