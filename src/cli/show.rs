//! `circlet show`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crate::Stage;
use crate::graph::{Graph, Model, Names, NodeId, Port, Size, TensorType, Value};
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::progress::with_bar;
use super::settings::Settings;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Dot,
}

#[derive(clap::Args)]
pub struct Args {
    /// A .pt2, Circle or TFLite file, or an nnpackage
    model: PathBuf,
    /// Shows the graph after this stage: aten, lower, simplify, quantize, layout, fuse, legalize or sizes
    #[arg(long, value_name = "STAGE", alias = "stop-after")]
    after: Option<Stage>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let model = with_bar(&mut args.settings.for_file(&args.model).converter()?, |converter| {
        let mut model = converter.read(&args.model)?;
        if let Some(stage) = args.after {
            converter.rewrite(&mut model, stage)?;
        }
        anyhow::Ok(model)
    })?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.format {
        Format::Text => write!(out, "{model}")?,
        Format::Json => writeln!(
            out,
            "{:#}",
            json!({ "graphs": model.graphs.iter().map(graph_json).collect_vec() })
        )?,
        Format::Dot => write_dot(&model, &mut out)?,
    }
    Ok(out.flush()?)
}

fn size_json(size: &Size) -> Json {
    size.known().map_or_else(|| size.to_string().into(), Json::from)
}

fn type_json(ty: &TensorType) -> Json {
    let mut json = json!({ "dtype": ty.dtype.storage.name(), "shape": ty.shape.iter().map(size_json).collect_vec() });
    if let Some(q) = &ty.dtype.quantization {
        json["quantization"] =
            json!({ "scales": q.scales, "zero_points": q.zero_points, "axis": q.axis });
    }
    json
}

fn value_json(value: &Value, graph: &Graph, names: &Names) -> Json {
    match value {
        Value::None => Json::Null,
        Value::Bool(b) => json!(b),
        Value::Int(size) => size_json(size),
        Value::Float(x) if x.is_finite() => json!(x),
        Value::Str(text) => json!(**text),
        Value::List(items) => items.iter().map(|item| value_json(item, graph, names)).collect(),
        Value::Tensor(tensor) => match graph.constant(*tensor) {
            Some(constant) => {
                json!({ "constant": constant.to_string(), "type": type_json(constant.ty()) })
            }
            None => json!({ "tensor": names.tensor(*tensor) }),
        },
        other => other.to_string().into(),
    }
}

fn graph_json(graph: &Graph) -> Json {
    let names = Names::new(graph);
    let port = |Port { name, tensor, .. }: &Port| json!({ "name": name, "type": type_json(graph.ty(*tensor)), "value": value_json(&(*tensor).into(), graph, &names) });
    let node = |id: NodeId| {
        let node = &graph[id];
        let args = node.op().params.iter().zip(node.args());
        let results = node.types().iter().enumerate();
        json!({
            "op": node.op().name(),
            "args": args.map(|(param, arg)| json!({ "name": param.name, "value": value_json(arg, graph, &names) })).collect_vec(),
            "results": results.map(|(i, ty)| json!({ "tensor": names.tensor(id.result(i)), "type": type_json(ty) })).collect_vec(),
            "origin": node.origin().map(|o| json!({ "name": *o.name, "module": *o.module, "location": *o.location })),
        })
    };
    json!({
        "inputs": graph.inputs().iter().map(port).collect_vec(),
        "nodes": graph.operations().into_iter().map(node).collect_vec(),
        "outputs": graph.outputs().iter().map(port).collect_vec(),
    })
}

/// Lines as one DOT string, in which nothing is markup.
fn label<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let escape = |line: &str| {
        line.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
            .replace(char::is_control, " ")
    };
    format!("\"{}\"", lines.into_iter().map(escape).join("\\n"))
}

fn write_dot(model: &Model, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "digraph model {{\n  node [shape=box, fontname=monospace];")?;
    for (index, graph) in model.graphs.iter().enumerate() {
        let names = Names::new(graph);
        let ids = graph
            .order()
            .into_iter()
            .enumerate()
            .map(|(number, node)| (node, format!("g{index}n{number}")));
        let ids: std::collections::HashMap<NodeId, String> = ids.collect();
        writeln!(out, "  subgraph cluster_{index} {{\n    label=\"graph{index}\";")?;
        for port in graph.inputs() {
            writeln!(
                out,
                "    {} [shape=ellipse, label={}];",
                ids[&port.tensor.node],
                label([&*port.name])
            )?;
        }
        let mut edges = Vec::new();
        for id in graph.operations() {
            let node = &graph[id];
            let is_edge = |arg: &Value| {
                arg.as_tensor().is_some_and(|tensor| graph.constant(tensor).is_none())
            };
            let args = node.op().params.iter().zip(node.args()).filter(|(param, arg)| {
                !arg.items().iter().any(is_edge)
                    && param.default.as_ref().is_none_or(|default| **arg != default.into())
            });
            let args = args.map(|(param, arg)| match arg.as_tensor() {
                Some(constant) => format!("{}: {}", param.name, graph.ty(constant)),
                None => format!("{}: {}", param.name, names.value(arg)),
            });
            let args = args.collect_vec();
            let lines = [node.op().name()].into_iter().chain(args.iter().map(String::as_str));
            writeln!(out, "    {} [label={}];", ids[&id], label(lines))?;
            edges.extend(node.operands().map(|operand| (operand, ids[&id].clone())));
        }
        for (number, port) in graph.outputs().into_iter().enumerate() {
            writeln!(
                out,
                "    g{index}out{number} [shape=ellipse, label={}];",
                label([&*port.name])
            )?;
            edges.push((port.tensor, format!("g{index}out{number}")));
        }
        for (tensor, user) in
            edges.into_iter().filter(|(tensor, _)| graph.constant(*tensor).is_none())
        {
            writeln!(
                out,
                "    {} -> {user} [label={}];",
                ids[&tensor.node],
                label([&*graph.ty(tensor).to_string()])
            )?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}
