//! What a rule did on one node is done again on another only if the rule could not tell them apart.

use circlet::Converter;
use circlet::graph::{Constant, Graph, Scalar, TensorType};

use crate::read_back;

fn op_names(converter: &Converter, graph: Graph) -> Vec<String> {
    let (circle, _) = converter.convert_model(graph).unwrap();
    let graph = &read_back(converter, &circle).graphs[0];
    graph.operations().into_iter().map(|node| graph[node].op().name().into()).collect()
}

#[test]
fn nodes_that_differ_only_in_a_constant_are_told_apart() {
    for factors in [[1.0_f32, 3.0, 1.0], [3.0, 1.0, 1.0]] {
        let converter = Converter::new();
        let mut builder = converter.graph_builder().unwrap();
        let mut x = builder.input("x", TensorType::new(Scalar::F32, [2, 3]));
        for factor in factors {
            let factor = builder.constant(Constant::from_vec(&[3], vec![factor; 3]).unwrap());
            x = builder.op("aten.sin", [x.into()]).unwrap();
            x = builder.op("aten.mul.Tensor", [x.into(), factor.into()]).unwrap();
        }
        builder.output("y", x);
        let names = op_names(&converter, builder.finish());
        let products = names.iter().enumerate().filter(|(_, name)| *name == "circle.mul");
        let kept = factors.iter().position(|factor| *factor != 1.0).unwrap();
        assert_eq!(products.map(|(place, _)| place).collect::<Vec<_>>(), [kept + 1]);
    }
}

#[test]
fn a_repeated_operand_is_not_taken_for_two() {
    let converter = Converter::new();
    let mut builder = converter.graph_builder().unwrap();
    let [x, y] = ["x", "y"].map(|name| builder.input(name, TensorType::new(Scalar::F32, [2, 3])));
    for (name, operands) in [("same", [x, x]), ("other", [x, y])] {
        let result = builder.op("aten.div.Tensor", operands.map(Into::into)).unwrap();
        builder.output(name, result);
    }
    let mut model = builder.finish().into();
    converter.rewrite(&mut model, circlet::Stage::Simplify).unwrap();
    let graph = &model.graphs[0];
    let operands = |port: usize| graph[graph.outputs()[port].tensor.node].operands();
    assert!(operands(0).eq([x, x]) && operands(1).eq([x, y]));
}
