//! The program's JSON is released while it is read.

use std::sync::mpsc;

use circlet_engine::Bytes;
use serde_json::Value as Json;

use crate::files::*;

const PADDING: usize = 500_000;

fn pad_nodes(json: &mut Json) {
    if json.get("target").is_some() {
        json["metadata"]["padding"] = "é".repeat(PADDING / 2).into();
    }
    match json {
        Json::Object(fields) => fields.values_mut().for_each(pad_nodes),
        Json::Array(items) => items.iter_mut().for_each(pad_nodes),
        _ => {}
    }
}

#[test]
fn long_json_is_released_in_steps_and_gives_the_same_graph() {
    for name in ["views", "control"] {
        let file = Bytes::from(with_json(model(name), "model.json", pad_nodes));
        let (sender, released) = mpsc::channel();
        let release = move |part: &[u8]| sender.send(part.len()).unwrap();
        let imported = circlet_pt2::read_mapped(file, release, &OPS, &Default::default()).unwrap();
        assert_eq!(imported.model.to_string(), read(model(name)).model.to_string());

        // Parsing comes last, and each pass ends by releasing the whole.
        let lengths: Vec<usize> = released.iter().collect();
        let (whole, earlier) = lengths.split_last().unwrap();
        let steps = earlier.rsplit(|length| length == whole).next().unwrap();
        assert!(steps.iter().sum::<usize>() > whole / 2, "{name}: {lengths:?}");
    }
}
