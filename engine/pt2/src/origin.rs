//! Where in the source model a node came from.

use std::sync::Arc;

use circlet_engine::Origin;
use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use crate::schema::Metadata;

/// Parses each distinct stack once. The keys are raw JSON.
#[derive(Default)]
pub struct Origins<'a> {
    modules: FxHashMap<&'a str, Arc<str>>,
    calls: FxHashMap<&'a str, (Arc<str>, Arc<str>)>,
}

impl<'a> Origins<'a> {
    pub fn of(&mut self, name: &str, metadata: &Metadata<'a>) -> Arc<Origin> {
        let text = |json| serde_json::from_str::<String>(json).unwrap_or_default();
        let modules = metadata.nn_module_stack.map_or("", RawValue::get);
        let module = self
            .modules
            .entry(modules)
            .or_insert_with(|| innermost_module(&text(modules)).unwrap_or_default().into());
        let trace = metadata.stack_trace.map_or("", RawValue::get);
        let call = self.calls.entry(trace).or_insert_with(|| users_call(&text(trace)));
        let mut origin = Origin::named(name);
        (origin.module, (origin.location, origin.code)) = (module.clone(), call.clone());
        Arc::new(origin)
    }
}

/// The stack is `key,path,class;key,path,class;…`.
fn innermost_module(stack: &str) -> Option<&str> {
    let (key_and_path, _class) = stack.rsplit(';').next()?.rsplit_once(',')?;
    // A slice of a module list puts equally many commas into the key and the path.
    let middle = key_and_path.matches(',').count() / 2;
    key_and_path.splitn(middle + 2, ',').nth(middle + 1)
}

/// `FILE:LINE` and the code of the innermost frame outside PyTorch, or else of the innermost.
fn users_call(trace: &str) -> (Arc<str>, Arc<str>) {
    let lines: Vec<&str> = trace.lines().map(str::trim).collect();
    let frames = lines.iter().enumerate().rev().filter_map(|(index, line)| {
        let (file, rest) = line.strip_prefix("File \"")?.split_once("\", line ")?;
        let code = lines.get(index + 1).filter(|next| !next.starts_with("File \""));
        Some((file, rest.split(',').next()?, code.copied().unwrap_or_default()))
    });
    let frame = frames.min_by_key(|(file, ..)| is_torchs_own(file));
    frame
        .map(|(file, line, code)| (format!("{file}:{line}").into(), code.into()))
        .unwrap_or_default()
}

fn is_torchs_own(file: &str) -> bool {
    let path = format!("/{}", file.replace('\\', "/"));
    let parts = ["-packages/torch/", "/torch/nn/", "/torch/_", "<eval_with_key>"];
    parts.iter().any(|part| path.contains(part))
}
