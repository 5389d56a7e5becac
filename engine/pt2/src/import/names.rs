//! The names of ports.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use crate::schema::{Module, Tree};

/// For each of the user's outputs, its path through the result if a dict's key is part of that:
/// `logits`, `hidden_states.0`. With `field_names`, other fields count as keys.
pub fn output_keys(module: &Module, field_names: bool) -> Vec<Option<String>> {
    let root = module.module_call_graph.iter().find(|call| call.fqn.is_empty());
    let spec = root.and_then(|call| call.signature.as_ref()).map(|signature| &signature.out_spec);
    let keys_of = |tree: &Tree| {
        let context = tree.context.as_str()?;
        serde_json::from_str(context)
            .ok()
            .or_else(|| fields(module, context).filter(|_| field_names))
    };
    let mut keys = Vec::new();
    if let Some(Ok((_version, tree))) = spec.map(|spec| serde_json::from_str::<(u32, Tree)>(spec)) {
        collect_keys(&tree, "", false, &keys_of, &mut keys);
    }
    keys
}

/// Those of a named tuple, a dataclass, or a dict whose keys are not all text.
fn fields(module: &Module, context: &str) -> Option<Vec<String>> {
    if let Some(tuple) = module.treespec_namedtuple_fields.get(context) {
        return Some(tuple.field_names.clone());
    }
    let context: Json = serde_json::from_str(context).ok()?;
    // A dataclass lists its fields, and then those of them that are `None`.
    let keys = context[0].as_array().or(context.as_array())?;
    Some(
        keys.iter()
            .map(|key| key.as_str().map_or_else(|| key.to_string(), str::to_owned))
            .collect(),
    )
}

fn collect_keys(
    tree: &Tree,
    path: &str,
    has_key: bool,
    keys_of: &impl Fn(&Tree) -> Option<Vec<String>>,
    found: &mut Vec<Option<String>>,
) {
    if tree.kind.is_none() {
        return found.push(has_key.then(|| path.to_owned()));
    }
    let keys = keys_of(tree).unwrap_or_default();
    for (index, child) in tree.children_spec.iter().enumerate() {
        let step = keys.get(index).cloned().unwrap_or_else(|| index.to_string());
        let path = if path.is_empty() { step } else { format!("{path}.{step}") };
        collect_keys(child, &path, has_key || index < keys.len(), keys_of, found);
    }
}

/// Adds a number to those of the first `free` names that are taken. The others belong to stored
/// tensors, which are found by name and so must keep theirs.
pub fn make_distinct(names: &mut [String], free: usize) {
    let (free, kept) = names.split_at_mut(free);
    let mut taken: FxHashSet<String> = kept.iter().cloned().collect();
    let mut repeats = FxHashMap::<String, usize>::default();
    for name in free {
        let wanted = name.clone();
        while !taken.insert(name.clone()) {
            let count = repeats.entry(wanted.clone()).or_default();
            *count += 1;
            *name = format!("{wanted}_{count}");
        }
    }
}
