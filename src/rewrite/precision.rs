//! Float types that runtimes have no kernels for are computed in f32.

use circlet_engine::{Model, Op, Retype, Scalar};

use crate::rewrite::unsupported::printable;

/// Retypes every value of the types `from`, but for the ports of the types `kept`, which is `None` if the
/// user asked for f32 ports. Returns what the user should be told.
pub fn compute_in_f32(
    model: &mut Model,
    from: &[Scalar],
    cast: &Op,
    kept: Option<&[Scalar]>,
) -> Vec<String> {
    let main = &model.graphs[0];
    let mut warnings = Vec::new();
    for port in main.inputs().iter().cloned().chain(main.outputs()) {
        let (name, storage) = (printable(&port.name), main.ty(port.tensor).dtype.storage);
        if storage == Scalar::Bf16 && from.contains(&storage) && kept.is_some() {
            warnings
                .push(format!("`{name}` is bf16, which Circle lacks, so it is f32 in the file"));
        }
    }
    let is_f64 = |ty: &circlet_engine::TensorType| ty.dtype == Scalar::F64;
    if from.contains(&Scalar::F64)
        && main
            .live_nodes()
            .any(|node| main[node].is_operation() && main[node].types().iter().any(is_f64))
    {
        warnings.push("the model computes in f64, and the file in f32".into());
    }
    for (index, graph) in model.graphs.iter_mut().enumerate() {
        let kept_on_ports = kept.filter(|_| index == 0).unwrap_or_default();
        if let Some(retyped) = (Retype { from, to: Scalar::F32, kept_on_ports, cast }).apply(graph)
        {
            *graph = retyped;
        }
    }
    warnings
}
