//! Prints a program's declarations as one constant expression, so that nothing is parsed at start-up.

use std::fmt::Debug;

use circlet_dsl::declaration::{Attribute, Base, Literal, OpDecl, Param, Results, Suffix, Text};
use circlet_dsl::program::{Gate, RuleDecl, Tables, Variant};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

/// The name of an enum variant that has no fields.
pub fn variant(value: &impl Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

fn text(text: &Text) -> TokenStream {
    quote!(Borrowed(#text))
}

fn table(items: impl Iterator<Item: ToTokens>) -> TokenStream {
    quote!(Borrowed(&[#(#items),*]))
}

/// `contents` are expressions for the text of each file.
pub fn print(tables: &Tables, contents: impl Iterator<Item = TokenStream>) -> TokenStream {
    let files = table(tables.files.iter().zip(contents).map(|(file, contents)| {
        let path = text(&file.path);
        quote!(SourceFile { path: #path, contents: Borrowed(#contents) })
    }));
    let prelude_files = tables.prelude_files;
    let literals = table(tables.literals.iter().map(literal));
    let op_names = table(tables.op_names.iter().map(text));
    let ops = table(tables.ops.iter().map(|(decl, type_rule)| {
        let (decl, type_rule) = (op(decl), optional(*type_rule));
        quote!((#decl, #type_rule))
    }));
    let rules = table(tables.rules.iter().map(rule));
    quote! {
        Tables {
            files: #files, prelude_files: #prelude_files, literals: #literals,
            op_names: #op_names, ops: #ops, rules: #rules,
        }
    }
}

fn literal(literal: &Literal) -> TokenStream {
    match literal {
        Literal::None => quote!(Literal::None),
        Literal::Bool(b) => quote!(Literal::Bool(#b)),
        Literal::Int(n) => quote!(Literal::Int(#n)),
        Literal::Float(x) => quote!(Literal::Float(#x)),
        Literal::Str(string) => quote!(Literal::Str(Borrowed(#string))),
        Literal::Ints(items) => quote!(Literal::Ints(Borrowed(&[#(#items),*]))),
        Literal::DType(scalar) => {
            let scalar = variant(scalar);
            quote!(Literal::DType(Scalar::#scalar))
        }
    }
}

fn attributes(attributes: &[Attribute]) -> TokenStream {
    table(attributes.iter().map(|attribute| {
        let name = text(&attribute.name);
        let arguments = table(attribute.arguments.iter().map(|(key, value)| {
            let (key, value) = (optional(key.as_ref().map(text)), text(value));
            quote!((#key, #value))
        }));
        quote!(Attribute { name: #name, arguments: #arguments })
    }))
}

fn op(op: &OpDecl) -> TokenStream {
    let (name, doc, attributes) = (text(&op.name), text(&op.doc), attributes(&op.attributes));
    let params = table(op.params.iter().map(param));
    let results = match op.results {
        Results::One => quote!(One),
        Results::Tuple(count) => quote!(Tuple(#count)),
        Results::List => quote!(List),
    };
    quote!(OpDecl { name: #name, doc: #doc, attributes: #attributes, params: #params, results: Results::#results })
}

fn param(param: &Param) -> TokenStream {
    let (name, attributes) = (text(&param.name), attributes(&param.attributes));
    let base = match &param.ty.base {
        Base::OneOf(choices) => {
            let choices = table(choices.iter().map(text));
            quote!(OneOf(#choices))
        }
        plain => variant(plain).into_token_stream(),
    };
    let suffixes = table(param.ty.suffixes.iter().map(|suffix| match suffix {
        Suffix::Optional => quote!(Suffix::Optional),
        Suffix::List => quote!(Suffix::List),
        Suffix::Sized(length) => quote!(Suffix::Sized(#length)),
    }));
    let default = optional(param.default.as_ref().map(literal));
    quote! {
        Param {
            name: #name, attributes: #attributes, default: #default,
            ty: ParamType { base: Base::#base, suffixes: #suffixes },
        }
    }
}

fn rule(rule: &RuleDecl) -> TokenStream {
    let RuleDecl { root, depth, parameterised, span, .. } = rule;
    let (name, doc, attributes) = (text(&rule.name), text(&rule.doc), attributes(&rule.attributes));
    let (stage, span, variants) =
        (variant(&rule.stage), span.0, table(rule.variants.iter().map(way_to_commute)));
    quote! {
        RuleDecl {
            name: #name, doc: #doc, stage: Stage::#stage, attributes: #attributes, span: Span(#span),
            root: #root, depth: #depth, parameterised: #parameterised, variants: #variants,
        }
    }
}

fn way_to_commute(Variant { function, gate }: &Variant) -> TokenStream {
    let gate = match gate {
        Gate::Open => quote!(Open),
        Gate::Producer { argument, op } => quote!(Producer { argument: #argument, op: #op }),
        Gate::Constant { argument } => quote!(Constant { argument: #argument }),
    };
    quote!(Variant { function: #function, gate: Gate::#gate })
}
