//! Each refusal names its cause and what to do.

use insta::assert_snapshot;
use serde_json::json;
use zip::CompressionMethod;

use crate::files::*;

fn refusals<const N: usize>(cases: [(&str, Vec<u8>); N]) -> String {
    let line = |(name, bytes)| match read_with(bytes, &Default::default()) {
        Ok(_) => panic!("{name} was read"),
        Err(error) => format!("{name}: {error}\n"),
    };
    cases.into_iter().map(line).collect()
}

fn zip_of(names: &[&str]) -> Vec<u8> {
    zipped(&names.iter().map(|name| (name.to_string(), b"pt2".to_vec())).collect())
}

#[test]
fn other_kinds_of_file() {
    assert_snapshot!(refusals([
        ("empty", Vec::new()),
        ("lfs", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n".into()),
        ("html", b"\n<!DOCTYPE html><html>".into()),
        ("onnx", b"\x08\x09\x12\x07pytorch".into()),
        ("safetensors", b"\x3c\0\0\0\0\0\0\0{\"w\":{}}".into()),
        ("old checkpoint", b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46".into()),
        ("checkpoint", zip_of(&["m/data.pkl", "m/data/0"])),
        ("torchscript", zip_of(&["m/data.pkl", "m/constants.pkl", "m/code/m.py"])),
        ("aotinductor", zip_of(&["m/archive_format", "m/data/aotinductor/model/a.so"])),
        ("failed save", zip_of(&["m/archive_format"])),
        ("two programs", zip_of(&["m/archive_format", "m/models/a.json", "m/models/b.json"])),
        ("zipped whole", zip_of(&["model.pt2"])),
        ("text", b"hello".into()),
    ]));
}

#[test]
fn cut_files() {
    for name in ["convnet", "torch-2.6-strided"] {
        let whole = model(name);
        for length in (2..whole.len()).step_by(97) {
            let outcome = outcome(whole[..length].to_vec());
            assert!(outcome.contains("cut short"), "{name} at {length}: {outcome}");
        }
    }
}

#[test]
fn bad_weights() {
    let weight = |change: fn(&mut Vec<u8>)| with_member(model("convnet"), "weight_0", change);
    let config = |pointer: &str, value| {
        with_json(model("convnet"), "weights_config.json", |json| {
            *json["config"]["head.bias"].pointer_mut(pointer).unwrap() = value;
        })
    };
    let pickled = |old, new| {
        with_member(model("torch-2.6-strided"), "state_dict.pt", |nested| {
            *nested = with_member(nested.clone(), "data.pkl", |data| replace(data, old, new));
        })
    };
    let shared_state = with_json(model("writes"), "weights_config.json", |json| {
        json["config"]["count"]["path_name"] = json["config"]["cache"]["path_name"].clone();
    });
    let big_endian = with_member(model("convnet"), "byteorder", |order| *order = b"big".into());
    assert_snapshot!(refusals([
        ("missing", config("/path_name", json!("gone"))),
        ("short", weight(|data| data.truncate(100))),
        ("meta", weight(Vec::clear)),
        ("offset", config("/tensor_meta/storage_offset/as_int", json!(i64::MAX))),
        ("stride", config("/tensor_meta/strides/0/as_int", json!(-1))),
        ("dtype", config("/tensor_meta/dtype", json!(4))),
        ("subclass", config("/use_pickle", json!(true))),
        ("pickled meta", pickled("_rebuild_tensor_v2", "_rebuild_meta_tensor_no_storage")),
        ("pickled call", pickled("torch._utils\n_rebuild_tensor_v2", "builtins\nprint")),
        ("garbled pickle", pickled("torch._utils\n", "")),
        ("shared state", shared_state),
        ("big-endian", big_endian),
    ]));
}

#[test]
fn bad_programs() {
    let graph = |path: &str, value| with_value("convnet", &format!("/graph_module/{path}"), value);
    let sizes = |sizes| graph("graph/tensor_values/image/sizes", sizes);
    let text = |change: &dyn Fn(&mut Vec<u8>)| with_member(model("convnet"), "model.json", change);
    let nested = format!("{}{{\"as_int\"", "{\"as_sym_int\": ".repeat(200));
    let newer = text(&|json| {
        replace(json, "\"minor\": 20", "\"minor\": 99");
        replace(json, "as_bool", "as_qubit");
    });
    let report = refusals([
        ("undefined", graph("graph/nodes/1/inputs/0/arg/as_tensor/name", json!("no\u{1b}[2J"))),
        ("undefined output", graph("graph/outputs/0/as_tensor/name", json!("nothing"))),
        ("untyped", graph("graph/nodes/1/outputs/0/as_tensor/name", json!("other"))),
        ("signature", graph("signature/input_specs", json!([]))),
        ("huge", sizes(json!(vec![json!({"as_int": 1 << 30}); 4]))),
        ("negative", sizes(json!([{"as_int": -1}]))),
        ("rank", sizes(json!(vec![json!({"as_int": 1}); 65]))),
        ("float8 input", graph("graph/tensor_values/image/dtype", json!(29))),
        ("cut json", text(&|json| json.truncate(100))),
        ("deep", text(&|json| replace(json, "{\"as_int\"", &nested))),
        ("major", with_value("convnet", "/schema_version/major", json!(9))),
    ]);
    assert_snapshot!(report);
    assert!(outcome(newer).starts_with("cannot read schema version 8.99 (unknown variant"));
}

#[test]
fn zip_bombs() {
    let members = vec![("serialized_exported_program.json".into(), vec![b' '; 0x01_0203])];
    let claiming = |size: u32| {
        let mut bytes = zipped_with(&members, CompressionMethod::Deflated);
        let directory = bytes.windows(4).rposition(|found| found == b"PK\x01\x02").unwrap();
        bytes[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        bytes
    };
    assert!(outcome(claiming(1 << 30)).contains("unpacks to 1073741824 bytes, too many"));
    assert!(outcome(claiming(100)).contains("its recorded size is wrong"));

    let values = vec![("serialized_exported_program.json".into(), b"1,".repeat(2_000_000))];
    let error = outcome(zipped_with(&values, CompressionMethod::Deflated));
    assert!(error.contains("unpacks to 2000000 values, too many"), "{error}");
}

/// Overwrites one part of the JSON with another, which gives programs that parse but make no sense.
#[test]
fn shuffled_programs_never_panic() {
    fn pointers(json: &serde_json::Value, at: String, found: &mut Vec<String>) {
        let fields = json.as_object().into_iter().flatten().map(|(key, v)| (key.clone(), v));
        let items = json.as_array().into_iter().flatten().enumerate();
        for (step, inner) in fields.chain(items.map(|(index, v)| (index.to_string(), v))) {
            pointers(inner, format!("{at}/{step}"), found);
        }
        found.push(at);
    }
    let kind = |pointer: &str| {
        let steps = pointer.rsplit('/').take(2);
        steps.map(|step| step.trim_matches(char::is_numeric)).collect::<String>()
    };
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for name in ["views", "writes", "control", "dynamic"].repeat(50) {
        let shuffled = with_json(model(name), "model.json", |json| {
            let mut all = Vec::new();
            pointers(json, String::new(), &mut all);
            for _ in 0..4 {
                let to = random.choice(&all).unwrap();
                let alike: Vec<_> = all.iter().filter(|from| kind(from) == kind(to)).collect();
                let value = json.pointer(random.choice(alike).unwrap()).cloned();
                if let Some((place, value)) = json.pointer_mut(to).zip(value) {
                    *place = value;
                }
            }
        });
        refused += usize::from(read_with(shuffled, &Default::default()).is_err());
    }
    assert!((20..180).contains(&refused), "{refused} of 200 were refused");
}
