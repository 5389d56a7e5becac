//! Graphs built by hand, rules and passes in Rust, and rules that the macro compiled.

use std::sync::{Arc, Mutex};

use circlet::graph::{Constant, Graph, Scalar, TensorType, Value};
use circlet::passes::{Editor, Passes, Strategy};
use circlet::{Converter, Error, Progress, Stage};

use crate::{assert_holds, read_back, repository};

/// `ops` applied in turn to one input.
fn chain(converter: &Converter, ops: &[&str]) -> Graph {
    let mut builder = converter.graph_builder().unwrap();
    let input = builder.input("x", TensorType::new(Scalar::F32, [2, 3]));
    let last = ops.iter().fold(input, |tensor, op| builder.op(op, [tensor.into()]).unwrap());
    builder.output("y", last);
    builder.finish()
}

fn op_names(graph: &Graph) -> Vec<&str> {
    graph.operations().into_iter().map(|node| graph[node].op().name()).collect()
}

/// A pass that turns the first `from` into `to`.
fn swap(from: &'static str, to: &'static str) -> impl Fn(&mut Editor) -> Result<(), Error> {
    move |editor| {
        let graph = editor.graph();
        let Some(node) =
            graph.operations().into_iter().find(|node| graph[*node].op().name() == from)
        else {
            return Ok(());
        };
        editor
            .replace(node, |cx| Ok(vec![cx.op(to, [cx.graph()[node].args()[0].clone()])?]))
            .map(drop)
    }
}

#[test]
fn the_builder_types_what_it_builds_and_says_what_is_wrong() {
    let converter = Converter::new();
    let mut builder = converter.graph_builder().unwrap();
    let x = builder.input("x", TensorType::new(Scalar::I32, [2, 3]));
    let half = builder.constant(Constant::from_vec(&[3], vec![0.5_f32; 3]).unwrap());
    let product = builder.op("aten.mul.Tensor", [x.into(), half.into()]).unwrap();
    let best =
        builder.op_with("aten.max.dim", [product.into()], [("dim", Value::from(1))]).unwrap();
    assert_eq!(
        best.iter().map(|t| builder.ty(*t).to_string()).collect::<Vec<_>>(),
        ["f32[2]", "i64[2]"]
    );

    assert_holds(
        &builder.op("aten.nope", []).unwrap_err().to_string(),
        "there is no operator `aten.nope`",
    );
    assert_holds(&builder.op("aten.neg", []).unwrap_err().to_string(), "`self` is missing");
    assert!(Constant::from_vec(&[2], vec![1.0_f32]).is_none());
}

#[test]
fn a_rust_rule_fires_or_gives_its_reason() {
    let mut converter = Converter::new();
    converter
        .add_rust_rule("sin_as_cos", Stage::Lower, "aten.sin", |cx, node| {
            Ok(vec![cx.op("circle.cos", [cx.graph()[node].args()[0].clone()])?])
        })
        .unwrap();
    let (circle, _) = converter.convert_model(chain(&converter, &["aten.sin"])).unwrap();
    assert_eq!(op_names(&read_back(&converter, &circle).graphs[0]), ["circle.cos"]);

    converter
        .add_rust_rule(
            "no_fft",
            Stage::Lower,
            "aten.rand_like",
            |cx, _| Err(cx.refuse("not today")),
        )
        .unwrap();
    let unsupported = repository("tests/models/unsupported.pt2");
    let explanation = converter.explain(converter.read(unsupported).unwrap(), "no_fft").unwrap();
    assert_holds(&explanation, "not today");
}

#[test]
fn the_strategies_differ_in_what_follows_a_change() {
    let converter = Converter::new();
    let ends_with = |strategy| {
        let mut graph = chain(&converter, &["circle.sin"]);
        let passes = Passes::new(strategy)
            .pass("first", swap("circle.cos", "circle.exp"))
            .pass("second", swap("circle.sin", "circle.cos"))
            .pass("third", swap("circle.cos", "circle.tanh"));
        converter.run_passes(&mut graph, &passes).unwrap();
        op_names(&graph).join(" ")
    };
    assert_eq!(
        [Strategy::UntilStable, Strategy::Restart].map(ends_with),
        ["circle.tanh", "circle.exp"]
    );
}

#[test]
fn passes_that_never_settle_are_named() {
    let mut converter = Converter::new();
    let passes = Passes::new(Strategy::UntilStable).limit(5);
    converter.add_passes(
        Stage::Fuse,
        passes
            .pass("there", swap("circle.sin", "circle.cos"))
            .pass("back", swap("circle.cos", "circle.sin")),
    );
    let error = converter.convert_model(chain(&converter, &["aten.sin"])).unwrap_err();
    assert_eq!(
        error.to_string(),
        "after 5 rounds, these passes still change the graph: `there`, `back`"
    );
}

#[test]
fn progress_runs_from_reading_to_the_last_byte() {
    let (mut converter, told) = (Converter::new(), Arc::new(Mutex::new(Vec::new())));
    let log = told.clone();
    converter.on_progress(move |progress| log.lock().unwrap().push(progress));
    let output = tempfile::NamedTempFile::new().unwrap();
    let report = converter.convert_file(repository("tests/models/convnet.pt2"), &output).unwrap();
    let told = told.lock().unwrap();
    assert_eq!(told[..2], [Progress::Reading, Progress::Rewriting(Stage::Aten)]);
    assert_eq!(told.last(), Some(&Progress::Writing { done: report.bytes, total: report.bytes }));
}

#[test]
fn deep_and_wide_graphs_convert() {
    let converter = Converter::new();
    let (_, deep) = converter.convert_model(chain(&converter, &["aten.sin"; 20_000])).unwrap();
    assert_eq!(deep.operators_out, 20_000);

    let mut builder = converter.graph_builder().unwrap();
    let x = builder.input("x", TensorType::new(Scalar::F32, [2]));
    let parts: Vec<_> =
        (1..=5_000).map(|n| builder.op("aten.add.Tensor", [x.into(), n.into()]).unwrap()).collect();
    let joined = builder.op("aten.cat", [Value::list(parts)]).unwrap();
    builder.output("y", joined);
    assert_eq!(converter.convert_model(builder.finish()).unwrap().1.operators_out, 5_001);
}
