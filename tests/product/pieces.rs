//! Operators on large weights are computed in pieces: to the same numbers, and in little memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use circlet::graph::{
    Array, Constant, GraphBuilder, Model, Number, Scalar, Tensor, TensorType, Value,
};
use circlet::{Converter, Stage};
use fastrand::Rng;

use crate::{by_position, read_back};

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HEAP: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    let (held, peak) = HEAP.get();
    HEAP.set((held + bytes, peak.max(held + bytes)));
}

// SAFETY: each call is passed on as it is, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller promises what `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Small whole numbers, whose sums are exact in any order.
fn numbers(shape: &[usize], random: &mut Rng) -> Array {
    let numbers = (0..shape.iter().product()).map(|_: usize| random.i8(-9..=9) as f32).collect();
    Array::new::<f32>(Scalar::F32, shape, numbers)
}

fn weight(builder: &mut GraphBuilder, array: Array) -> Tensor {
    let scalar = array.scalar();
    builder.constant(Constant::weight("w", array, scalar))
}

fn op<const N: usize>(builder: &mut GraphBuilder, name: &str, args: [Value; N]) -> Tensor {
    builder.op(name, args).unwrap()
}

fn ints(sizes: impl IntoIterator<Item = usize>) -> Value {
    Value::list(sizes.into_iter().map(|size| size as i64))
}

/// Some shape of `count` elements.
fn random_shape(mut count: usize, random: &mut Rng) -> Vec<usize> {
    let mut shape = Vec::new();
    for _ in 0..random.usize(..4) {
        let size = random
            .choice((1..=count.min(400)).filter(|n| count.is_multiple_of(*n)).collect::<Vec<_>>());
        shape.extend(size);
        count /= size.unwrap();
    }
    shape.insert(random.usize(..=shape.len()), count);
    shape
}

fn random_step(b: &mut GraphBuilder, x: Tensor, random: &mut Rng) -> Tensor {
    let shape = b.ty(x).dims().unwrap();
    let (rank, axis) = (shape.len(), random.usize(..shape.len()));
    let (dim, size) = (Value::from(axis as i64), shape[axis]);
    let along = |there: usize, elsewhere: usize| {
        (0..rank).map(move |other| if other == axis { there } else { elsewhere })
    };
    let paddings = |before, after| {
        Value::list(
            along(before, 0).zip(along(after, 0)).map(|(before, after)| ints([before, after])),
        )
    };
    let with = |b: &mut GraphBuilder, name: &str, more: &[Value]| {
        b.op(name, [&[x.into()], more].concat()).unwrap()
    };
    match random.u8(..21) {
        0..3 => {
            let mut order: Vec<usize> = (0..rank).collect();
            random.shuffle(&mut order);
            with(b, "circle.transpose", &[ints(order)])
        }
        3..6 => with(b, "circle.reshape", &[ints(random_shape(shape.iter().product(), random))]),
        6 => with(b, "circle.reverse_v2", &[ints([axis])]),
        7 => with(
            b,
            "circle.strided_slice",
            &[ints(along(size / 8, 0)), ints(shape), ints(along(2, 1))],
        ),
        8 => with(b, "circle.pad", &[paddings(size / 5, size.min(2) / 2)]),
        9 => {
            let mode = ["REFLECT", "SYMMETRIC"][random.usize(..2)];
            with(b, "circle.mirror_pad", &[paddings(size / 3, size / 2), mode.into()])
        }
        10 => with(b, "circle.tile", &[ints(along(2, 1))]),
        11 => {
            let indices = (0..size).map(|_| random.i32(0..size as i32));
            let indices = b.constant(Constant::from_vec(&[size], indices.collect()).unwrap());
            with(b, "circle.gather", &[indices.into(), dim])
        }
        12 => {
            let both = Value::list([x, with(b, "circle.neg", &[])]);
            let joins = rank > 3 || random.bool();
            op(b, if joins { "circle.concatenation" } else { "circle.pack" }, [both, dim])
        }
        13 => with(b, "circle.cumsum", &[dim]),
        14 | 15 => {
            let name = ["circle.sum", "circle.reduce_max", "circle.reduce_min"][random.usize(..3)];
            let axes = if random.bool() { ints([axis]) } else { ints(0..rank) };
            let reduced = with(b, name, &[axes, true.into()]);
            with(b, "circle.sub", &[reduced.into()])
        }
        16 if rank > 1 && size < 8 => with(b, "circle.sum", &[ints([axis]), false.into()]),
        17 if rank > 1 && shape[rank - 1] < 400 => {
            let matrix = numbers(&[shape[rank - 1]; 2], random);
            let matrix = weight(b, matrix);
            with(b, ["aten.matmul", "aten.linear"][random.usize(..2)], &[matrix.into()])
        }
        18 => with(b, "circle.softmax", &[]),
        _ => {
            let scales = weight(b, numbers(&along(size, 1).collect::<Vec<_>>(), random));
            with(b, "circle.mul", &[scales.into()])
        }
    }
}

/// The same steps on an input run whole, and so give the numbers to expect.
#[test]
fn any_chain_of_operators_folds_to_the_numbers_of_running() {
    let mut converter = Converter::new();
    converter.options.target = "one".into();
    converter.options.stop_after = Some(Stage::Lower);
    for seed in 0..32 {
        let random = &mut Rng::with_seed(seed);
        let shape = random_shape([90_720, 554_400][seed as usize % 2], random);
        let array = numbers(&shape, random);
        let [folded, run] = [true, false].map(|is_weight| {
            let mut builder = converter.graph_builder().unwrap();
            let ty = TensorType::new(Scalar::F32, shape.iter().map(|size| *size as i64));
            let (start, inputs) = match is_weight {
                true => (weight(&mut builder, array.clone()), None),
                false => (builder.input("w", ty), Some(array.clone())),
            };
            let random = &mut random.clone();
            let end = (0..5).fold(start, |x, _| random_step(&mut builder, x, random));
            builder.output("y", end);
            let (circle, report) = converter.convert_model(builder.finish()).unwrap();
            assert!(!is_weight || report.operators_out <= 1, "seed {seed} is not folded");
            circlet::run(&read_back(&converter, &circle), &by_position(inputs)).unwrap()
        });
        let [folded, run] = [&folded.0[0].1, &run.0[0].1];
        assert_eq!(folded.shape(), run.shape(), "seed {seed}");
        assert!(folded.elements::<f32>() == run.elements::<f32>(), "seed {seed}");
    }
}

#[test]
fn the_mean_of_a_long_lane_weighs_its_unequal_halves() {
    let converter = Converter::new();
    let mut builder = converter.graph_builder().unwrap();
    let rows = (0..3).flat_map(|row| vec![(row * row * 3) as f32; 200_001]).collect();
    let w = weight(&mut builder, Array::new::<f32>(Scalar::F32, &[3, 200_001], rows));
    let mean = op(&mut builder, "circle.mean", [w.into(), ints([0, 1]), false.into()]);
    builder.output("y", mean);
    let (circle, _) = converter.convert_model(builder.finish()).unwrap();
    let outputs = circlet::run(&read_back(&converter, &circle), &Default::default()).unwrap();
    assert_eq!(*outputs.0[0].1.elements::<f32>(), [5.0]);
}

/// Converts what `layer` makes of an input and a weight of about 36 MiB, in a third of that.
fn assert_heap_is_flat(
    [input, shape]: [&[usize]; 2],
    layer: impl FnOnce(&mut GraphBuilder, Value, Value) -> Tensor,
) {
    let converter = Converter::new();
    let array = numbers(shape, &mut Rng::with_seed(0));
    let allowed = (array.len() * size_of::<f32>() / 3) as isize;
    let mut builder = converter.graph_builder().unwrap();
    let w = weight(&mut builder, array);
    let x = builder.input("x", TensorType::new(Scalar::F32, input.iter().map(|n| *n as i64)));
    HEAP.set((0, 0));
    let y = layer(&mut builder, x.into(), w.into());
    builder.output("y", y);
    let mut model = Model::from(builder.finish());
    converter.rewrite(&mut model, Stage::Sizes).unwrap();
    circlet_circle::write(&model, &Default::default(), &mut std::io::sink()).unwrap();
    let (_, peak) = HEAP.get();
    assert!(peak < allowed, "the heap reaches {peak} bytes");
}

const LINEAR: [&[usize]; 2] = [&[1, 3072], &[3072, 3072]];

#[test]
fn a_transposed_convolution_needs_little_heap() {
    assert_heap_is_flat([&[1, 1024, 4, 4], &[1024, 1024, 3, 3]], |b, x, w| {
        op(b, "aten.conv_transpose2d.input", [x, w, Value::None, ints([2, 2])])
    });
}

#[test]
fn weight_norm_needs_little_heap() {
    for (dim, shape) in [(0, &[3072, 1][..]), (1, &[1, 3072]), (-1, &[])] {
        assert_heap_is_flat(LINEAR, |b, x, v| {
            let g = weight(b, Array::filled(Scalar::F32, shape, Number::Int(2)));
            let w = op(b, "aten._weight_norm", [v, g.into(), dim.into()]);
            op(b, "aten.linear", [x, w.into()])
        });
    }
}

#[test]
fn quantising_per_channel_needs_little_heap() {
    assert_heap_is_flat(LINEAR, |b, x, w| {
        let scales = (1..=3072).map(|channel| channel as f32 / 4096.0).collect();
        let scales = weight(b, Array::new::<f32>(Scalar::F32, &[3072], scales));
        let zeros = weight(b, Array::filled(Scalar::I32, &[3072], Number::Int(0)));
        let args = [w, scales.into(), zeros.into(), 0.into(), (-127).into(), 127.into()];
        let w = op(b, "aten.fake_quantize_per_channel_affine", args);
        op(b, "aten.linear", [x, w.into()])
    });
}
