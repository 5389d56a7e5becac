//! The version that an operator needs in a TFLite file. An older runtime refuses the file by it, where
//! it would otherwise misread a type or an option.

use circlet_engine::Scalar::{self, Bool, F16, F32, F64, I4, I8, I16, I32, I64, U8, U16, U32};
use circlet_engine::TensorType;

use self::Feature::{
    AnyOf, Axes, Broadcast, Data, Gives, Grouped, Hybrid, Operand, PerChannel, Scaling, Set,
};
use crate::operation::Operation;

/// What makes a use of an operator newer than the operator.
enum Feature {
    /// The first operand has this type.
    Data(Scalar),
    /// The operand at this place has.
    Operand(usize, Scalar),
    Gives(Scalar),
    /// The first operand or the result has.
    AnyOf(Scalar),
    /// The first operand has more axes than this.
    Axes(usize),
    /// The operands broadcast over more axes than this.
    Broadcast(usize),
    /// This option is above that number.
    Set(&'static str, i64),
    /// The result is float, and the operand at this place has a scale for each channel.
    PerChannel(usize),
    /// Integer weights, on floats.
    Hybrid,
    Grouped,
    /// A product of codes is scaled up.
    Scaling,
}

type Needs = &'static [(Feature, i64)];

/// Operators, and the version that each feature needs. Of several, the highest counts.
#[rustfmt::skip]
const VERSIONS: &[(&[&str], Needs)] = &[
    (&["ADD", "ARG_MAX", "ARG_MIN", "DEPTH_TO_SPACE", "GREATER", "LESS_EQUAL", "L2_NORMALIZATION", "LOG_SOFTMAX",
       "SELECT", "SPACE_TO_DEPTH", "SPLIT_V", "SQUARED_DIFFERENCE", "SUB", "SUM"], &[(Data(I8), 2)]),
    (&["ABS", "AVERAGE_POOL_2D", "BATCH_MATMUL", "CONCATENATION", "GREATER_EQUAL", "LESS", "LOGISTIC", "MAX_POOL_2D",
       "MEAN", "MIRROR_PAD", "PACK", "PAD", "PADV2", "REDUCE_MAX", "REDUCE_MIN", "RELU", "RELU6", "RSQRT", "SOFTMAX",
       "TANH", "TOPK_V2"], &[(Data(I8), 2), (Data(I16), 3)]),
    (&["BATCH_TO_SPACE_ND", "GATHER", "MAXIMUM", "MINIMUM", "MUL", "NOT_EQUAL", "RESIZE_BILINEAR",
       "RESIZE_NEAREST_NEIGHBOR", "SLICE", "SPACE_TO_BATCH_ND", "UNPACK"], &[(Data(I8), 2), (Data(I16), 4)]),
    (&["EXP", "FLOOR_MOD", "LOG", "REDUCE_PROD", "SQRT"], &[(Data(I8), 2), (Data(I16), 2)]),
    (&["ABS", "GELU", "RELU", "UNPACK"], &[(Data(I8), 2), (Data(U8), 2)]),
    (&["ARG_MAX", "ARG_MIN", "GATHER", "STRIDED_SLICE", "TRANSPOSE", "UNPACK"], &[(Data(Bool), 3)]),
    (&["MAXIMUM", "MINIMUM", "SUB"], &[(Broadcast(4), 3)]),
    (&["CONV_2D", "DEPTHWISE_CONV_2D"], &[(Data(I8), 3), (Operand(1, I4), 7)]),
    (&["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"], &[(Set("half_pixel_centers", 0), 3)]),
    (&["PAD", "PADV2"], &[(Axes(4), 4), (Data(Bool), 5)]),
    (&["ABS"], &[(Data(I32), 5)]),
    (&["ADD"], &[(Data(I16), 3), (Data(I64), 4)]),
    (&["BROADCAST_TO"], &[(Data(I8), 3), (Data(I16), 3)]),
    (&["CAST"], &[(AnyOf(U32), 2), (AnyOf(I8), 3), (AnyOf(U16), 4), (AnyOf(F16), 5), (AnyOf(F64), 5), (Data(I4), 6)]),
    (&["CONCATENATION", "PACK"], &[(Data(U32), 4)]),
    (&["CONV_2D"], &[(Hybrid, 2), (Data(I16), 4), (PerChannel(1), 5), (Grouped, 6)]),
    (&["DEPTHWISE_CONV_2D"], &[(Set("dilation_w_factor", 1), 2), (Set("dilation_h_factor", 1), 2), (Hybrid, 4),
                               (Data(I16), 5), (PerChannel(1), 6)]),
    (&["DEQUANTIZE"], &[(Data(I8), 2), (Data(I16), 3), (Data(F16), 3), (PerChannel(0), 5), (Data(I4), 6)]),
    (&["DIV"], &[(Broadcast(4), 2)]),
    (&["DYNAMIC_UPDATE_SLICE"], &[(Operand(2, I64), 2)]),
    (&["EMBEDDING_LOOKUP"], &[(PerChannel(1), 4), (Operand(1, I4), 4)]),
    (&["EQUAL"], &[(Data(I8), 2), (Data(I16), 5)]),
    (&["FILL"], &[(Gives(Bool), 2), (Gives(I8), 3), (Gives(I16), 3)]),
    (&["FLOOR_DIV"], &[(Data(F32), 2), (Data(I8), 3), (Data(I16), 3)]),
    (&["FULLY_CONNECTED"], &[(Hybrid, 3), (Data(I8), 4), (Set("keep_num_dims", 0), 5), (Data(I16), 7),
                             (Set("asymmetric_quantize_inputs", 0), 9), (Operand(1, I4), 10), (PerChannel(1), 12)]),
    (&["GATHER"], &[(Set("batch_dims", 0), 5), (Data(I4), 7)]),
    (&["GATHER_ND"], &[(Data(I16), 3), (Data(Bool), 5)]),
    (&["LEAKY_RELU"], &[(Data(I16), 2)]),
    (&["MUL"], &[(Scaling, 3), (Data(I64), 5), (Data(U32), 7)]),
    (&["QUANTIZE"], &[(Gives(I16), 2), (AnyOf(I4), 4)]),
    (&["RANGE"], &[(Data(I64), 2)]),
    (&["RESIZE_NEAREST_NEIGHBOR"], &[(Set("align_corners", 0), 3)]),
    (&["REVERSE_V2"], &[(Data(Bool), 2), (Data(I8), 3)]),
    (&["SIGN"], &[(Data(I32), 2)]),
    (&["SLICE"], &[(Axes(4), 5), (Data(U32), 6)]),
    (&["SPLIT"], &[(Gives(I8), 2), (Gives(I32), 3), (Gives(I16), 4)]),
    (&["STRIDED_SLICE"], &[(Data(I8), 2), (Axes(4), 4), (Data(U32), 7)]),
    (&["SUB"], &[(Data(I64), 4), (Data(I16), 5)]),
    (&["TILE"], &[(Data(I8), 3)]),
    (&["TRANSPOSE"], &[(Data(I8), 2), (Axes(4), 4), (Data(I16), 5), (Axes(5), 6)]),
    (&["TRANSPOSE_CONV"], &[(Operand(1, I8), 2), (Operand(3, F32), 3), (Operand(3, I32), 3), (Operand(3, I64), 3),
                            (Set("fused_activation_function", 0), 4)]),
];

pub struct Use<'a> {
    pub operation: &'a Operation,
    pub operands: &'a [Option<&'a TensorType>],
    pub results: &'a [TensorType],
}

impl Use<'_> {
    pub fn version(&self) -> i64 {
        let opcode = &self.operation.opcode;
        let name = opcode.builtin_name();
        let features = VERSIONS
            .iter()
            .filter(|(names, _)| names.contains(&name))
            .flat_map(|(_, features)| *features);
        let needed = features.filter(|(feature, _)| self.has(feature) == Some(true));
        needed.fold(opcode.version, |most, (_, version)| most.max(*version))
    }

    fn has(&self, feature: &Feature) -> Option<bool> {
        let (operand, result) = (|place: usize| *self.operands.get(place)?, self.results.first()?);
        let scale = |ty: &TensorType| ty.dtype.quantization.as_ref()?.scales.first().copied();
        Some(match *feature {
            Data(scalar) => operand(0)?.dtype.storage == scalar,
            Operand(place, scalar) => operand(place)?.dtype.storage == scalar,
            Gives(scalar) => result.dtype.storage == scalar,
            AnyOf(scalar) => [operand(0)?, result].iter().any(|ty| ty.dtype.storage == scalar),
            Axes(most) => operand(0)?.rank() > most,
            Broadcast(most) => result.rank() > most && operand(0)?.shape != operand(1)?.shape,
            Set(option, plain) => self.operation.int_option(option) > plain,
            PerChannel(place) => {
                result.dtype.storage.is_float()
                    && operand(place)?.dtype.quantization.as_ref()?.axis.is_some()
            }
            Hybrid => operand(0)?.dtype.storage.is_float() && scale(operand(1)?).is_some(),
            Grouped => operand(0)?.shape.last() != operand(1)?.shape.last(),
            Scaling => scale(operand(0)?)? * scale(operand(1)?)? >= scale(result)?,
        })
    }
}
