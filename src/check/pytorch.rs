//! Asking PyTorch what an example computes.

use std::hash::Hasher;
use std::path::Path;
use std::process::Command;

use circlet_engine::rewrite::{Example, Rule};
use circlet_engine::{Graph, Tensor, Value};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::numbers;
use super::records::Records;
use super::trial::Trial;
use crate::Error;

const SCRIPT: &str = include_str!("../../tests/scripts/record_lowerings.py");

#[derive(Serialize)]
pub struct Question {
    pub key: String,
    pub rule: String,
    /// For each trial, a graph with its inputs in it.
    trials: Vec<Json>,
}

impl Question {
    /// The trials that a record answers, in its order.
    pub fn trials_of(example: &Example) -> Vec<Trial> {
        Trial::all_of(example, 1)
    }

    pub fn new(rule: &Rule, example: &Example) -> Question {
        let trials = Question::trials_of(example).into_iter();
        let trials = trials.map(|trial| graph_json(&example.graph, &trial)).collect_vec();
        let mut hasher = fnv::FnvHasher::default();
        trials.iter().for_each(|trial| hasher.write(trial.to_string().as_bytes()));
        Question { key: format!("{:016x}", hasher.finish()), rule: rule.name().to_owned(), trials }
    }
}

/// Only lists and objects of one key, so that the text does not depend on the order of a map.
fn graph_json(graph: &Graph, trial: &Trial) -> Json {
    let order = graph.order();
    let tensor = |tensor: Tensor| json!({"result": [order.iter().position(|id| *id == tensor.node), tensor.result]});
    let nodes = order.iter().enumerate().map(|(position, id)| {
        let node = &graph[*id];
        if let Some(input) = trial.inputs.get(position) {
            return json!({"tensor": numbers::spell(input)});
        }
        if let Some(constant) = node.constant() {
            return json!({"tensor": constant.evaluate().ok().as_ref().map(numbers::spell)});
        }
        let args = node.op().params.iter().zip(node.args());
        let args = args.filter(|(param, _)| !param.attributes.ignore);
        let args =
            args.map(|(param, arg)| json!([param.name, value_json(&trial.bind(arg), &tensor)]));
        json!({"call": [node.op().name(), args.collect_vec()]})
    });
    let outputs = graph.outputs().into_iter().map(|port| tensor(port.tensor));
    json!([nodes.collect_vec(), outputs.collect_vec()])
}

fn value_json(value: &Value, tensor: &dyn Fn(Tensor) -> Json) -> Json {
    match value {
        Value::Bool(truth) => json!(truth),
        Value::Int(size) => json!(size.known()),
        // JSON has no infinities.
        Value::Float(number) => json!({"float": format!("{number:?}")}),
        Value::Str(text) => json!(**text),
        Value::DType(dtype) => json!({"dtype": dtype.storage.name()}),
        Value::Tensor(own) => tensor(*own),
        Value::List(items) => items.iter().map(|item| value_json(item, tensor)).collect(),
        _ => Json::Null,
    }
}

/// What Python prints goes to this process's own output.
pub fn ask<'a>(
    python: &Path,
    modules: &[String],
    questions: impl Iterator<Item = &'a Question>,
) -> Result<Records, Error> {
    let questions = questions.unique_by(|question| &question.key).collect_vec();
    if questions.is_empty() {
        return Ok(Records::default());
    }
    let folder = crate::temporary::Temporary::folder().map_err(Error::io(&std::env::temp_dir()))?;
    let [script, asked, answered] =
        ["record_lowerings.py", "questions.json", "answers.jsonl"].map(|f| folder.path().join(f));
    for (path, text) in [(&script, SCRIPT), (&asked, &json!(questions).to_string())] {
        std::fs::write(path, text).map_err(Error::io(path))?;
    }
    let mut command = Command::new(python);
    command.args([&script, &asked, &answered]).args(modules).env("TORCH_CPP_LOG_LEVEL", "ERROR");
    let status = command.status().map_err(Error::io(python))?;
    if !status.success() || !answered.exists() {
        let advice = "it must be a Python that can import torch and the modules named";
        let problem = format!("{} recorded nothing ({status}); {advice}", python.display());
        return Err(Error::Options(problem));
    }
    Records::read(&answered)
}
