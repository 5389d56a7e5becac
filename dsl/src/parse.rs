//! From text to syntax tree.

use std::iter::Peekable;

use pest::Parser;
use pest::iterators::Pair;

use crate::ast::*;
use crate::declaration::{Literal, Suffix};
use crate::{Diagnostic, Span};

mod expr;
mod mistakes;

use grammar::{Grammar, Rule as R};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "grammar.pest"]
    pub struct Grammar;
}

pub struct Parsed {
    pub items: Vec<Item>,
    pub mistakes: Vec<Diagnostic>,
    /// Whether a mistake cost an item that others may refer to.
    pub lost_names: bool,
}

/// Parses what it can: an item with a syntax error is reported and skipped.
pub fn parse(file: usize, text: &str) -> Parsed {
    let mut parsed = Parsed { items: vec![], mistakes: vec![], lost_names: true };
    if let Some(mistake) = mistakes::beyond_limits(file, text) {
        parsed.mistakes.push(mistake);
        return parsed;
    }
    let mut text = text.to_owned();
    let mut lost_names = false;
    // Each mistake means parsing the file again.
    let most = (mistakes::MOST_PARSED / text.len().max(1)).clamp(1, mistakes::MOST_PER_FILE);
    while parsed.mistakes.len() < most {
        let error = match Grammar::parse(R::file, &text) {
            Ok(pairs) => {
                let mut builder = Builder { file, mistakes: &mut parsed.mistakes };
                let items = pairs.flat_map(Pair::into_inner).filter(|p| p.as_rule() == R::item);
                parsed.items = items.map(|item| builder.item(item)).collect();
                parsed.lost_names = lost_names;
                break;
            }
            Err(error) => error,
        };
        let (mistake, item) = mistakes::reworded(file, &text, &error);
        parsed.mistakes.push(mistake);
        lost_names |= !mistakes::holds_only_rules(&text[item.clone()]);
        text.replace_range(item.clone(), &"\n".repeat(item.len()));
    }
    parsed
}

type Node<'a> = Pair<'a, R>;

/// A pair's children without the punctuation.
struct Children<'a>(Peekable<std::vec::IntoIter<Node<'a>>>);

impl<'a> Children<'a> {
    fn of(pair: Node<'a>) -> Children<'a> {
        let meaningful = pair.into_inner().filter(|p| mistakes::punctuation(p.as_rule()).is_none());
        Children(meaningful.collect::<Vec<_>>().into_iter().peekable())
    }

    fn take(&mut self) -> Node<'a> {
        self.0.next().expect("the grammar puts a child here")
    }

    fn optional(&mut self, rule: R) -> Option<Node<'a>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }

    fn repeated<T>(&mut self, rule: R, build: impl FnMut(Node<'a>) -> T) -> Vec<T> {
        std::iter::from_fn(|| self.optional(rule)).map(build).collect()
    }
}

struct Builder<'m> {
    file: usize,
    mistakes: &'m mut Vec<Diagnostic>,
}

fn unquoted(pair: Node) -> String {
    pair.as_str().trim_matches('"').to_owned()
}

impl Builder<'_> {
    /// pest counts the space before an absent optional part as the pair's own, so this ends with
    /// the last token.
    fn span(&self, pair: &Node) -> Span {
        let last =
            std::iter::successors(Some(pair.clone()), |p| p.clone().into_inner().next_back());
        let end = last.last().map_or(0, |token| token.as_span().end());
        Span::new(self.file, pair.as_span().start()..end)
    }

    fn name(&self, pair: Node) -> Name {
        Name { text: pair.as_str().to_owned(), span: self.span(&pair) }
    }

    fn item(&mut self, pair: Node) -> Item {
        let (mut doc, mut attributes) = (Vec::new(), Vec::new());
        let mut children = Children::of(pair);
        let pair = loop {
            let pair = children.take();
            match pair.as_rule() {
                R::doc => doc.push(pair.as_str()["///".len()..].trim()),
                R::attribute => attributes.push(self.attribute(pair)),
                _ => break pair,
            }
        };
        let rule = pair.as_rule();
        let mut parts = Children::of(pair);
        let kind = match rule {
            R::stage => ItemKind::Stage(self.name(parts.take())),
            R::op => ItemKind::Op(Op {
                name: self.name(parts.take()),
                params: self.params(parts.take()),
                results: parts.optional(R::ty).map(|ty| self.ty(ty)),
                type_rule: parts.optional(R::body).map(|body| self.body(body)),
            }),
            R::def => ItemKind::Def(Def {
                name: self.name(parts.take()),
                params: parts.optional(R::params).map(|params| self.params(params)),
                body: match parts.optional(R::body) {
                    Some(body) => self.body(body),
                    None => Body { statements: vec![], result: self.expr(parts.take()) },
                },
            }),
            R::rewrite => ItemKind::Rule(Rule {
                name: self.name(parts.take()),
                params: parts.optional(R::params).map_or(vec![], |params| self.params(params)),
                pattern: self.pattern(parts.take()),
                body: self.body(parts.take()),
                tests: parts.repeated(R::test, |test| {
                    let mut test = Children::of(test);
                    let must_fire = test.take().as_str() == "example";
                    Test { must_fire, graph: self.expr(test.take()) }
                }),
            }),
            _ => ItemKind::Family {
                pattern: self.pattern(parts.take()),
                table: self.expr(parts.take()),
                items: parts.repeated(R::item, |item| self.item(item)),
            },
        };
        Item { doc: doc.join(" "), attributes, kind }
    }

    fn attribute(&mut self, pair: Node) -> Attribute {
        let mut parts = Children::of(pair);
        let name = self.name(parts.take());
        Attribute { name, args: parts.optional(R::args).map_or(vec![], |args| self.args(args)) }
    }

    fn params(&mut self, pair: Node) -> Vec<Param> {
        Children::of(pair).repeated(R::param, |param| {
            let mut parts = Children::of(param);
            Param {
                attributes: parts.repeated(R::attribute, |attribute| self.attribute(attribute)),
                name: self.name(parts.take()),
                ty: self.ty(parts.take()),
                default: parts.optional(R::expr).map(|default| self.expr(default)),
            }
        })
    }

    fn ty(&mut self, pair: Node) -> Type {
        let span = self.span(&pair);
        let mut parts = Children::of(pair);
        Type {
            span,
            name: parts.optional(R::name).map(|name| self.name(name)),
            choices: parts.repeated(R::string, unquoted),
            suffixes: parts.repeated(R::suffix, |suffix| match suffix.as_str() {
                "?" => Suffix::Optional,
                _ => match Children::of(suffix).optional(R::number) {
                    Some(length) => Suffix::Sized(self.count(length)),
                    None => Suffix::List,
                },
            }),
        }
    }

    fn count(&mut self, pair: Node) -> usize {
        pair.as_str().parse::<u8>().map(usize::from).unwrap_or_else(|_| {
            self.mistakes
                .push(Diagnostic::new(self.span(&pair), "expected a number from 0 to 255"));
            0
        })
    }

    fn body(&mut self, pair: Node) -> Body {
        let mut statements = Vec::new();
        let mut children = Children::of(pair);
        loop {
            let pair = children.take();
            statements.push(match pair.as_rule() {
                R::bind => {
                    let mut parts = Children::of(pair);
                    Statement::Let(self.pattern(parts.take()), self.expr(parts.take()))
                }
                R::guard => {
                    let mut parts = Children::of(pair);
                    Statement::Where(
                        self.expr(parts.take()),
                        parts.optional(R::string).map(unquoted),
                    )
                }
                _ => return Body { statements, result: self.expr(pair) },
            });
        }
    }

    fn pattern(&mut self, pair: Node) -> Pattern {
        let span = self.span(&pair);
        let mut parts: Vec<Node> = Children::of(pair).0.collect();
        let last = parts.pop().expect("a pattern is not empty");
        let mode = parts.pop_if(|pair| pair.as_rule() == R::mode).map(|mode| mode.as_str());
        let kind = match last.as_rule() {
            R::name => PatternKind::Name(self.name(last)),
            R::patterns => {
                PatternKind::List(Children::of(last).repeated(R::part, |p| self.part(p)))
            }
            R::node => {
                let mut parts = Children::of(last);
                PatternKind::Node {
                    op: self.name(parts.take()),
                    parts: parts.repeated(R::part, |part| self.part(part)),
                    result: parts.optional(R::number).map(|number| self.count(number)),
                }
            }
            _ => PatternKind::Literal(self.literal(last)),
        };
        let alias = parts.pop().map(|name| self.name(name));
        Pattern {
            span,
            alias,
            constant: mode == Some("const"),
            shared: mode == Some("shared"),
            kind,
        }
    }

    fn part(&mut self, pair: Node) -> Part {
        let span = self.span(&pair);
        let mut parts = Children::of(pair);
        let is_rest = parts.optional(R::dots).is_some();
        let name = parts.optional(R::name).map(|name| self.name(name));
        if is_rest { Part::Rest(span, name) } else { Part::One(name, self.pattern(parts.take())) }
    }

    fn literal(&mut self, pair: Node) -> Literal {
        let text = pair.as_str();
        let literal = match text {
            "none" => Some(Literal::None),
            "true" | "false" => Some(Literal::Bool(text == "true")),
            _ if pair.as_rule() == R::string => Some(Literal::Str(unquoted(pair.clone()).into())),
            _ if text.contains(['.', 'e', 'E']) => {
                text.parse().ok().filter(|x: &f64| x.is_finite()).map(Literal::Float)
            }
            _ => text.parse().ok().map(Literal::Int),
        };
        literal.unwrap_or_else(|| {
            self.mistakes
                .push(Diagnostic::new(self.span(&pair), "this number does not fit in 64 bits"));
            Literal::Int(0)
        })
    }
}
