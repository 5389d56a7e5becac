//! Where in the source model a node came from.

use std::sync::Arc;

use circlet_engine::Origin;
use rustc_hash::FxHashMap;

use crate::schema::Metadata;

/// A node's places in [`Sites`].
#[derive(Clone, Copy)]
pub struct Site {
    module: u32,
    call: u32,
}

/// The little that is kept of the stacks of a graph's nodes.
#[derive(Default)]
pub struct Sites {
    modules: Vec<Arc<str>>,
    /// The location and the code of each.
    calls: Vec<(Arc<str>, Arc<str>)>,
}

impl Sites {
    pub fn origin(&self, name: &str, site: Site) -> Arc<Origin> {
        let mut origin = Origin::named(name);
        origin.module = self.modules[site.module as usize].clone();
        (origin.location, origin.code) = self.calls[site.call as usize].clone();
        Arc::new(origin)
    }
}

/// Tells by their raw JSON which stacks it has parsed before.
#[derive(Default)]
pub struct SiteParser<'a> {
    sites: Sites,
    /// A module's nodes come one after another, and a large model has many modules.
    last_modules: Option<&'a str>,
    /// The layers of a model share their traces.
    traces: FxHashMap<Box<str>, u32>,
}

impl<'a> SiteParser<'a> {
    pub fn parse(&mut self, metadata: &Metadata<'a>) -> Site {
        let module = self.module(metadata.nn_module_stack.map_or("", |raw| raw.0));
        Site { module, call: self.call(metadata.stack_trace.map_or("", |raw| raw.0)) }
    }

    pub fn finish(self) -> Sites {
        self.sites
    }

    fn module(&mut self, stack: &'a str) -> u32 {
        if self.last_modules.replace(stack) != Some(stack) {
            self.sites.modules.push(innermost_module(&unquoted(stack)).unwrap_or_default().into());
        }
        self.sites.modules.len() as u32 - 1
    }

    fn call(&mut self, trace: &str) -> u32 {
        self.traces.get(trace).copied().unwrap_or_else(|| {
            let index = self.sites.calls.len() as u32;
            self.sites.calls.push(users_call(&unquoted(trace)));
            self.traces.insert(trace.into(), index);
            index
        })
    }
}

/// Empty unless `json` is a string.
fn unquoted(json: &str) -> String {
    serde_json::from_str(json).unwrap_or_default()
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
