//! Layouts, versions, and archives that were packed again.

use circlet_engine::Array;
use serde_json::json;
use zip::CompressionMethod;

use crate::files::{model, outcome, read, unzipped, with_json, zipped_with};

const STRIDED: [&str; 3] = ["torch-2.6-strided", "torch-2.8-strided", "torch-2.16-strided"];

fn weights(bytes: Vec<u8>) -> Vec<Array> {
    let graph = &read(bytes).model.graphs[0];
    let constants = graph.order().into_iter().filter_map(|node| graph[node].constant());
    constants.map(|constant| constant.evaluate().unwrap()).collect()
}

#[test]
fn every_layout_gives_the_same_strided_weights() {
    let expected = weights(model(STRIDED[2]));
    assert_eq!(expected.len(), 6);
    for name in &STRIDED[..2] {
        assert_eq!(outcome(model(name)), outcome(model(STRIDED[2])));
        for (found, expected) in weights(model(name)).iter().zip(&expected) {
            // The versions' random numbers differ in their last bits.
            let mut pairs = found.numbers().zip(expected.numbers());
            assert!(pairs.all(|(a, b)| (a.as_f64() - b.as_f64()).abs() < 1e-5), "{name}");
        }
    }
}

#[test]
fn weights_are_views_of_the_file() {
    let file = model("convnet");
    let addresses = file.as_ptr_range();
    for array in weights(file) {
        assert!(addresses.contains(&array.as_bytes().unwrap().as_ptr()));
    }
}

#[test]
fn packing_again_changes_nothing() {
    for name in STRIDED.into_iter().chain(["attention", "writes"]) {
        let mut members = Vec::new();
        for (path, data) in unzipped(model(name)).into_iter().rev() {
            members.push((format!("__MACOSX/{path}"), b"junk".to_vec()));
            members.push((format!("my copy/{path}"), data));
        }
        let repacked = zipped_with(&members, CompressionMethod::Deflated);
        assert_eq!(outcome(repacked.clone()), outcome(model(name)));
        let bytes = |file| weights(file).iter().map(Array::to_bytes).collect::<Vec<_>>();
        assert_eq!(bytes(repacked), bytes(model(name)));
    }
}

#[test]
fn a_newer_minor_version_with_more_fields_is_read() {
    let newer = with_json(model("convnet"), "model.json", |json| {
        json["schema_version"]["minor"] = json!(99);
        json["graph_module"]["graph"]["nodes"][0]["colour"] = json!({"red": [1]});
    });
    assert_eq!(outcome(newer), outcome(model("convnet")));
}

#[test]
fn a_garbled_compressed_member_is_called_damaged() {
    let packed = zipped_with(&unzipped(model("convnet")), CompressionMethod::Deflated);
    let start = packed.windows(10).position(|window| window == b"model.json").unwrap() + 10;
    for offset in [0, 1, 40, 400] {
        let mut garbled = packed.clone();
        garbled[start + offset] ^= 0x55;
        let message = outcome(garbled);
        assert!(message.contains("damaged: cannot read \"models/model.json\""), "{message}");
    }
}
