//! Ports of a narrower type than the model's.

use circlet::graph::{Array, Number, Scalar, TensorType};
use circlet::{Converter, Report};

use crate::{by_position, read_back, recorded_call, repository};

fn narrowing(target: &str) -> Converter {
    let mut converter = Converter::new();
    (converter.options.target, converter.options.i32_io) = (target.into(), true);
    converter
}

#[test]
fn ids_and_positions_become_i32_for_each_target() {
    for converter in ["onert", "one"].map(narrowing) {
        let (circle, report) =
            converter.convert_file_to_bytes(repository("tests/models/transformer.pt2")).unwrap();
        assert_eq!(report.warnings, [""; 0]);
        let model = read_back(&converter, &circle);
        let main = &model.graphs[0];
        assert_eq!(main.ty(main.inputs()[0].tensor).to_string(), "i32[2, 6]");
        assert_eq!(main.ty(main.outputs()[1].tensor).to_string(), "i32[2, 6]");
        let [inputs, expected] = recorded_call("transformer");
        assert_eq!(circlet::run(&model, &inputs).unwrap().differences(&expected, 1e-4), [""; 0]);
    }
}

fn squaring(converter: &Converter) -> (Vec<u8>, Report) {
    let mut builder = converter.graph_builder().unwrap();
    let x = builder.input("x", TensorType::new(Scalar::I64, [1]));
    let y = builder.op("aten.mul.Tensor", [x.into(), x.into()]).unwrap();
    builder.output("y", y);
    converter.convert_model(builder.finish()).unwrap()
}

#[test]
fn an_output_that_may_not_fit_gives_a_warning() {
    let (_, report) = squaring(&narrowing("onert"));
    assert!(matches!(&report.warnings[..], [only] if only.contains("wraps round")), "{report:?}");
}

#[test]
fn an_input_that_does_not_fit_is_refused() {
    let converter = narrowing("one");
    let model = read_back(&converter, &squaring(&converter).0);
    let inputs = by_position([Array::filled(Scalar::I64, &[1], Number::Int(1 << 40))]);
    let error = circlet::run(&model, &inputs).unwrap_err().to_string();
    crate::assert_holds(&error, "should be i32[1], but is i64[1]");
}
