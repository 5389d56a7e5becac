//! The types of the built-in functions.

use super::body::{Body, Typed};
use super::expr::arithmetic;
use super::ty::Ty;
use crate::ast::Arg;
use crate::builtin::Builtin;
use crate::declaration::Literal;
use crate::program::Ref;
use crate::{Diagnostic, Span};

enum Wanted {
    Anything,
    AnyList,
    Of(Ty),
}

struct Signature {
    params: Vec<(&'static str, Wanted)>,
    /// How many of the parameters must be given.
    required: usize,
    /// Whether the last parameter may be repeated.
    variadic: bool,
}

fn signature(builtin: Builtin, count: usize) -> Signature {
    use Builtin::*;
    use Wanted::*;
    let ints = || Of(Ty::list(Ty::INT));
    let one_or_list = |ty: Ty| Of(ty.clone() | Ty::list(ty));
    let bounds = |ty| vec![("type", Of(ty)), ("low", Of(Ty::SCALAR)), ("high", Of(Ty::SCALAR))];
    let params = match builtin {
        Len | Reversed | Zip => vec![("list", AnyList)],
        Sorted => vec![("list", Of(Ty::list(Ty::SCALAR | Ty::STR)))],
        Range => vec![("start", Of(Ty::INT)), ("end", Of(Ty::INT)), ("step", Of(Ty::INT))],
        IndexOf | Contains => vec![("list", AnyList), ("item", Anything)],
        Characters => vec![("text", Of(Ty::STR))],
        Min | Max if count > 1 => vec![("number", Of(Ty::SCALAR))],
        Min | Max | Sum | Prod => vec![("list", Of(Ty::list(Ty::SCALAR)))],
        All | Any => vec![("list", Of(Ty::list(Ty::BOOL)))],
        FloorDiv => vec![("a", Of(Ty::INT)), ("b", Of(Ty::INT))],
        Pow => vec![("base", Of(Ty::SCALAR)), ("exponent", Of(Ty::SCALAR))],
        Float => vec![("number", Of(Ty::SCALAR | Ty::STR))],
        Maybe | Proved => vec![("condition", Of(Ty::BOOL))],
        Known | IsTensor | Print => vec![("value", Anything)],
        IsFloat | Limits => vec![("dtype", Of(Ty::DTYPE))],
        Promote => vec![("operand", one_or_list(Ty::OPERAND | Ty::DTYPE | Ty::NONE))],
        Convert => vec![("number", Of(Ty::SCALAR)), ("dtype", Of(Ty::DTYPE))],
        Broadcast => vec![("shape", Of(Ty::list(Ty::INT) | Ty::list(Ty::list(Ty::INT))))],
        Constant => {
            let nested = Ty::SCALAR | Ty::list(Ty::SCALAR | Ty::list(Ty::SCALAR));
            vec![("numbers", Of(nested)), ("type", Of(Ty::TYPE))]
        }
        Values => vec![("constant", Of(Ty::TENSOR))],
        UsedOnce | Folded => vec![("tensor", Of(Ty::TENSOR))],
        InModule | MadeIn => vec![("tensor", Of(Ty::TENSOR)), ("module", Of(Ty::STR))],
        Downstream => {
            let names = || Of(Ty::list(Ty::STR));
            vec![("tensor", Of(Ty::TENSOR)), ("wanted", names()), ("stops", names())]
        }
        AllEqual => vec![("constant", Of(Ty::OPERAND)), ("number", Of(Ty::SCALAR))],
        Quant => vec![
            ("storage", Of(Ty::DTYPE)),
            ("scale", one_or_list(Ty::FLOAT)),
            ("zero_point", one_or_list(Ty::INT)),
            ("axis", Of(Ty::INT | Ty::NONE)),
        ],
        Permuted => vec![("dtype", Of(Ty::DTYPE)), ("permutation", ints())],
        SizeIn => vec![("count", Of(Ty::TENSOR)), ("most", Of(Ty::INT | Ty::NONE))],
        Parts | SourceOf | UpperBound => vec![("size", Of(Ty::INT))],
        SizesVary | SharesWeights | SomeGraph => vec![],
        Within | Weights => bounds(Ty::TYPE),
        _ => vec![("number", Of(Ty::SCALAR))],
    };
    let required = match builtin {
        Range => 1,
        Weights if count <= 1 => 1,
        Quant => 3,
        _ => params.len(),
    };
    Signature {
        params,
        required,
        variadic: matches!(builtin, Zip | Min | Max | Promote | Broadcast),
    }
}

fn result(builtin: Builtin, args: &[Ty]) -> Ty {
    use Builtin::*;
    match builtin {
        Len | IndexOf | FloorDiv | Floor | Ceil | Int | SizeIn | UpperBound => Ty::INT,
        Range | Broadcast => Ty::list(Ty::INT),
        Reversed | Sorted => Ty::list(args[0].item()),
        Zip => Ty::list(Ty::tuple(args.iter().map(Ty::item).collect())),
        Characters => Ty::list(Ty::STR),
        Min | Max | Sum | Prod if args.len() == 1 => arithmetic([&args[0].item()]),
        Min | Max | Abs => arithmetic(args),
        Sqrt | Exp | Log | Pow | Float => Ty::FLOAT,
        Promote | Quant | Permuted => Ty::DTYPE,
        Convert => Ty::SCALAR,
        Print => args[0].clone(),
        SomeGraph => Ty::GRAPH,
        Limits => Ty::tuple(vec![Ty::SCALAR; 2]),
        Parts => Ty::tuple(vec![Ty::STR, Ty::INT, Ty::INT]),
        SourceOf => Ty::tuple(vec![Ty::TENSOR, Ty::INT | Ty::NONE, Ty::INT, Ty::INT]),
        Values => Ty::list(Ty::SCALAR),
        Downstream => Ty::list(Ty::TENSOR),
        Constant | Within | Weights | MadeIn | Folded => Ty::TENSOR,
        _ => Ty::BOOL,
    }
}

impl<'a> Body<'_, 'a> {
    pub fn call_builtin(
        &mut self,
        builtin: Builtin,
        name: &str,
        args: &'a [Arg],
        site: Span,
    ) -> Typed {
        if let Builtin::Within | Builtin::Weights | Builtin::MadeIn | Builtin::SomeGraph = builtin {
            self.use_in_tests_only(site, &format!("`{name}` can be used"));
        }
        let Signature { params, required, variadic } = signature(builtin, args.len());
        let names: Vec<&str> = params.iter().map(|(name, _)| *name).collect();
        let usage = format!("{name}({}{})", names.join(", "), if variadic { ", …" } else { "" });
        let given = match variadic && args.iter().all(|arg| !arg.spread && arg.name.is_none()) {
            true => args.iter().map(|arg| Some((self.expr(&arg.value), arg.value.span))).collect(),
            false => self.arguments(args, &names, name, &usage),
        };
        if let Some(absent) =
            (0..required).find(|index| given.get(*index).is_none_or(Option::is_none))
        {
            let mistake =
                Diagnostic::new(site, format!("`{name}` needs its argument `{}`", names[absent]));
            return self.mistake(mistake.help(format!("it is `{usage}`")));
        }
        let checked = given.into_iter().enumerate().map(|(index, given)| {
            match (given, &params[index.min(params.len() - 1)].1) {
                (None, _) => self.literal(Literal::None),
                (Some((found, _)), Wanted::Anything) => found,
                (Some((found, span)), Wanted::AnyList) => self.expect_list(found, span),
                (Some((found, span)), Wanted::Of(ty)) => self.coerce(found, ty, span),
            }
        });
        let (values, types): (Vec<Ref>, Vec<Ty>) = checked.map(|arg| (arg.value, arg.ty)).unzip();
        self.builtin(builtin, &values, result(builtin, &types), site)
    }
}
