//! The order in which rules are tried, and what they find when they are.

use circlet::graph::{Scalar, TensorType};
use circlet::{Converter, Stage};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::{Scratch, assert_holds, repository};

/// Copies the built-in rules to one folder, under names that sort the other way round.
fn copy_in_reverse(scratch: &Scratch) {
    std::fs::create_dir_all(scratch.path("reversed/prelude")).unwrap();
    let files = WalkDir::new(repository("patterns")).sort_by_file_name().into_iter().flatten();
    let files = files.filter(|file| file.path().extension() == Some("pat".as_ref())).collect_vec();
    for (place, file) in files.iter().rev().enumerate() {
        let is_prelude = file.path().starts_with(repository("patterns/prelude"));
        let folder = if is_prelude { "reversed/prelude" } else { "reversed" };
        std::fs::copy(file.path(), scratch.path(&format!("{folder}/{place:04}.pat"))).unwrap();
    }
}

/// A large quotient, which one rule of onert's makes fast and another keeps infinite.
fn quotient() -> Vec<u8> {
    let mut converter = Converter::new();
    converter.options.stop_after = Some(Stage::Lower);
    let mut builder = converter.graph_builder().unwrap();
    let a = builder.input("a", TensorType::new(Scalar::F32, [64, 128]));
    let b = builder.input("b", TensorType::new(Scalar::F32, [64, 1]));
    let y = builder.op("circle.div", [a.into(), b.into()]).unwrap();
    builder.output("y", y);
    converter.convert_model(builder.finish()).unwrap().0
}

#[test]
fn the_built_in_files_give_the_same_bytes_in_reverse_order() {
    let scratch = Scratch::new();
    copy_in_reverse(&scratch);
    scratch.write("quotient.circle", quotient());
    let models = ["convnet", "transformer", "bfloat16", "dynamic", "control", "views"];
    let lines = models.map(|name| format!("convert {name}.pt2"));
    for line in lines.iter().map(String::as_str).chain(["optimize quotient.circle"]) {
        scratch.ok(&format!("{line} -o usual.circle"));
        let mut reversed = scratch.command(&format!("{line} -o reversed.circle"));
        let ran = reversed.env("CIRCLET_PATTERNS", "reversed").output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        assert!(scratch.read("usual.circle") == scratch.read("reversed.circle"), "{line}");
    }
}

#[test]
fn a_users_pattern_need_not_look_past_a_dropout() {
    let rule = "stage aten
        rule norm_of_rows {
            aten.layer_norm(rows @ aten.embedding(..), ..) => rows
            example aten.layer_norm(aten.embedding(f32[3, 2], within(i64[2], 0, 2)), [2])
        }";
    let said = Scratch::new()
        .write("mine.pat", rule)
        .ok("explain transformer.pt2 norm_of_rows --rules mine.pat");
    assert_holds(&said, "fired on 1 node");
}

#[test]
fn a_users_rule_that_names_a_dropout_still_sees_it() {
    for stage in ["aten", "lower"] {
        let rule = format!(
            "stage {stage}
            rule halved {{ aten.dropout(x, _, _) => x * 0.5  example aten.dropout(f32[2], 0.5, false) }}"
        );
        let scratch = Scratch::new();
        scratch.write("mine.pat", rule);
        let said = scratch.ok("explain transformer.pt2 halved --rules mine.pat");
        assert_holds(&said, "fired on 1 node");
    }
}
