//! Large constants, which are computed piece by piece as the file is written.

use circlet::Converter;
use circlet::graph::{Array, Constant, GraphBuilder, Number, Scalar, Tensor, TensorType, Value};

use crate::{Scratch, assert_holds, by_position, read_back};

#[test]
fn a_huge_filled_constant_is_refused_before_it_is_computed() {
    let converter = Converter::new();
    let mut builder = converter.graph_builder().unwrap();
    let ones = Array::filled(Scalar::F32, &[60_000, 60_000], Number::Int(1));
    let ones = builder.constant(Constant::literal(ones, Scalar::F32));
    let sums = builder.op("aten.cumsum", [ones.into(), 0.into()]).unwrap();
    builder.output("y", sums);
    let error = converter.convert_model(builder.finish()).unwrap_err();
    assert_holds(&error.to_string(), "`--target one` writes larger files");
}

#[cfg(unix)]
#[test]
fn a_file_written_in_many_runs_keeps_every_weight() {
    let converter = Converter::new();
    let mut builder = converter.graph_builder().unwrap();
    let counts = [700_001, 3, 1_300_000, 70_000, 524_288];
    let numbers = |index: usize| (0..counts[index]).map(move |n| (n + index) as f32);
    for (index, count) in counts.into_iter().enumerate() {
        let constant =
            builder.constant(Constant::from_vec(&[count], numbers(index).collect()).unwrap());
        let x = builder.input(&format!("x{index}"), TensorType::new(Scalar::F32, [count as i64]));
        let sum = builder.op("aten.add.Tensor", [x.into(), constant.into()]).unwrap();
        builder.output(&format!("y{index}"), sum);
    }
    let (circle, _) = converter.convert_model(builder.finish()).unwrap();
    let scratch = Scratch::new();
    scratch.write("in.circle", &circle).ok("optimize in.circle -o out.circle");
    let in_order = scratch.command("optimize in.circle -o /dev/stdout").output().unwrap().stdout;
    assert!(scratch.read("out.circle") == in_order);
    let zeros = counts.map(|count| Array::filled(Scalar::F32, &[count], Number::Int(0)));
    let sums = circlet::run(&read_back(&converter, &in_order), &by_position(zeros)).unwrap();
    assert_eq!(sums.0.len(), counts.len());
    for (index, (_, sum)) in sums.0.iter().enumerate() {
        assert!(sum.numbers().map(Number::as_f64).eq(numbers(index).map(f64::from)));
    }
}

#[test]
fn a_large_weight_is_folded_piece_by_piece_to_the_same_numbers() {
    let (rows, columns) = (301, 299);
    let number = |index: usize| (index % 251) as f32;
    let converter = Converter::new();
    let mut builder = converter.graph_builder().unwrap();
    let [matrix, scales] = [&[columns, rows][..], &[rows, 1]].map(|shape| {
        let numbers: Vec<f32> = (0..shape.iter().product()).map(number).collect();
        builder.constant(Constant::weight(
            "w",
            Array::new(Scalar::F32, shape, numbers),
            Scalar::F32,
        ))
    });
    let turned = builder.op("aten.t", [matrix.into()]).unwrap();
    let scaled = builder.op("aten.mul.Tensor", [turned.into(), scales.into()]).unwrap();
    builder.output("y", scaled);

    let (circle, _) = converter.convert_model(builder.finish()).unwrap();
    let outputs = circlet::run(&read_back(&converter, &circle), &Default::default()).unwrap();
    let expected =
        (0..rows * columns).map(|i| number(i % columns * rows + i / columns) * number(i / columns));
    assert!(outputs.0[0].1.elements::<f32>().iter().copied().eq(expected));
}

/// Small whole numbers, which every float type holds exactly.
fn numbers(shape: &[usize], scalar: Scalar, random: &mut fastrand::Rng) -> Array {
    let numbers = (0..shape.iter().product()).map(|_: usize| Number::Int(random.i64(-9..=9)));
    Array::from_numbers(scalar, shape, numbers)
}

fn random_step(builder: &mut GraphBuilder, x: Tensor, random: &mut fastrand::Rng) -> Tensor {
    let (shape, scalar) = (builder.ty(x).dims().unwrap(), builder.ty(x).dtype.storage);
    let axis = random.usize(..shape.len());
    let (dim, size) = (axis as i64, shape[axis] as i64);
    let (op, more): (_, Vec<Value>) = match random.u8(..8) {
        0 | 1 => ("aten.transpose.int", vec![dim.into(), (-1).into()]),
        2 => ("aten.flip", vec![Value::list([dim])]),
        3 => ("aten.reshape", vec![Value::list(shape.iter().rev().map(|size| *size as i64))]),
        4 => ("aten.slice.Tensor", vec![dim.into(), (size / 8).into(), size.into()]),
        5 => ("aten.maximum", vec![builder.op("aten.neg", [x.into()]).unwrap().into()]),
        6 => {
            let parts = [x, builder.op("aten.neg", [x.into()]).unwrap()];
            return builder.op("aten.cat", [Value::list(parts), dim.into()]).unwrap();
        }
        _ => {
            let mut along = vec![1; shape.len() - axis];
            along[0] = shape[axis];
            let scales = Constant::literal(numbers(&along, scalar, random), scalar);
            ("aten.mul.Tensor", vec![builder.constant(scales).into()])
        }
    };
    builder.op(op, [x.into()].into_iter().chain(more)).unwrap()
}

/// The same steps on an input are not folded, and so give the numbers to expect.
#[test]
fn folding_piece_by_piece_gives_the_numbers_of_running() {
    let converter = Converter::new();
    for seed in 0..24 {
        let shape = [&[301, 299][..], &[2, 530, 520], &[1, 37, 41, 53]][seed as usize % 3];
        let scalar = [Scalar::F32, Scalar::Bf16][seed as usize % 2];
        let array = numbers(shape, scalar, &mut fastrand::Rng::with_seed(seed));
        let [folded, run] = [true, false].map(|is_weight| {
            let mut builder = converter.graph_builder().unwrap();
            let wide = array.convert(Scalar::F32);
            let (start, inputs) = match is_weight {
                true => (builder.constant(Constant::weight("w", array.clone(), scalar)), None),
                false => {
                    let ty = TensorType::new(scalar, shape.iter().map(|size| *size as i64));
                    (builder.input("w", ty), Some(wide))
                }
            };
            let random = &mut fastrand::Rng::with_seed(seed);
            let end = (0..4).fold(start, |x, _| random_step(&mut builder, x, random));
            builder.output("y", end);
            let (circle, _) = converter.convert_model(builder.finish()).unwrap();
            circlet::run(&read_back(&converter, &circle), &by_position(inputs)).unwrap()
        });
        let [folded, run] = [&folded.0[0].1, &run.0[0].1];
        assert_eq!(folded.shape(), run.shape(), "seed {seed}");
        assert!(folded.elements::<f32>() == run.elements::<f32>(), "seed {seed}");
    }
}

#[test]
fn a_weight_that_each_step_uses_twice_is_not_computed_again_and_again() {
    let converter = Converter::new();
    let mut builder = converter.graph_builder().unwrap();
    let array = numbers(&[130, 130], Scalar::F32, &mut fastrand::Rng::with_seed(0));
    let mut w = builder.constant(Constant::weight("w", array.clone(), Scalar::F32));
    for _ in 0..40 {
        let turned = builder.op("aten.t", [w.into()]).unwrap();
        w = builder.op("aten.maximum", [w.into(), turned.into()]).unwrap();
    }
    builder.output("y", w);
    let (circle, _) = converter.convert_model(builder.finish()).unwrap();
    let outputs = circlet::run(&read_back(&converter, &circle), &Default::default()).unwrap();
    let w = array.elements::<f32>();
    let expected = (0..w.len()).map(|i| w[i].max(w[i % 130 * 130 + i / 130]));
    assert!(outputs.0[0].1.elements::<f32>().iter().copied().eq(expected));
}
