//! Every operator and rule that is known, whichever back end runs it.

use std::sync::Arc;

use circlet_dsl::program::{Function, Program, RuleDecl, Stage, Tables, Test};
use circlet_dsl::{SourceFile, Span};

use super::{Context, Handle, Stop};
use crate::attribute::RuleAttributes;
use crate::declaration::{OpDecl, Text};
use crate::{Kernel, NodeId, Op, OpTable, Tensor, Value};

/// A compiled rule or type rule.
pub type Entry = fn(&mut Context, &[Handle]) -> Result<Handle, Stop>;

/// What the proc-macro makes of a set of `.pat` files.
pub struct Compiled {
    pub tables: Tables,
    /// By function number. `def`s are called directly, and tests are not compiled.
    pub entries: &'static [Option<Entry>],
}

pub(super) enum Code {
    Compiled(&'static [Option<Entry>]),
    Interpreted { functions: Vec<Function>, tests: Vec<Vec<Test>> },
}

/// A set of files, linked to the rulebook's operators.
pub(super) struct Module {
    pub tables: Tables,
    pub code: Code,
    pub literals: Vec<Value>,
    pub ops: Vec<Op>,
}

/// A rule written in Rust. It gets the root, and returns a tensor for each of its results.
pub type RustRule = dyn Fn(&mut Context, NodeId) -> Result<Vec<Tensor>, Stop> + Send + Sync;

#[derive(Clone)]
pub(super) enum Body {
    /// The rule at this index of its module.
    Pat(Arc<Module>, usize),
    Rust(Arc<RustRule>),
}

#[derive(Clone)]
pub struct Rule {
    pub(super) decl: RuleDecl,
    pub(super) root: Op,
    pub(super) body: Body,
}

impl Rule {
    /// `name`, or `name[member]` in a family.
    pub fn name(&self) -> &str {
        &self.decl.name
    }

    /// The name as it is written in the file, which a family's rules share.
    pub fn family(&self) -> &str {
        self.name().split('[').next().unwrap_or_default()
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name() == name || self.family() == name
    }

    pub fn doc(&self) -> &str {
        &self.decl.doc
    }

    pub fn stage(&self) -> Stage {
        self.decl.stage
    }

    pub fn root(&self) -> &Op {
        &self.root
    }

    #[doc(hidden)]
    pub fn attributes(&self) -> &RuleAttributes {
        &self.decl.attributes
    }

    /// The targets that it is limited to; none if it serves all.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.attributes().targets.iter().map(|name| &**name)
    }

    /// Whether it takes a permutation, and so is applied only by the layout planner.
    pub fn is_parameterised(&self) -> bool {
        self.decl.parameterised
    }

    /// Whether it is machine code, and so carries no tests.
    pub fn is_compiled(&self) -> bool {
        match &self.body {
            Body::Pat(module, _) => matches!(module.code, Code::Compiled(_)),
            Body::Rust(_) => true,
        }
    }

    /// Whether both were added to their books as one set of files.
    #[doc(hidden)]
    pub fn is_in_set_of(&self, other: &Rule) -> bool {
        matches!((&self.body, &other.body), (Body::Pat(a, _), Body::Pat(b, _)) if Arc::ptr_eq(a, b))
    }

    /// Where it is written, unless that is in Rust.
    #[doc(hidden)]
    pub fn source(&self) -> Option<(&SourceFile, Span)> {
        match &self.body {
            Body::Pat(module, _) => {
                Some((&module.tables.files[self.decl.span.file()], self.decl.span))
            }
            Body::Rust(_) => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("the operator `{0}` is not declared")]
    Undeclared(String),
    #[error("`{new}` is already declared with another signature: `{old}`")]
    Redeclared { old: String, new: String },
}

#[derive(Clone)]
pub struct Rulebook {
    ops: OpTable,
    /// By operator: a module and one of its functions.
    type_rules: Vec<Option<(Arc<Module>, usize)>>,
    /// In the order that they are tried.
    rules: Vec<Rule>,
    kernel_for: fn(&OpDecl) -> Option<Kernel>,
}

impl Rulebook {
    /// An empty book, whose operators will get their kernels from `kernel_for`.
    pub fn new(kernel_for: fn(&OpDecl) -> Option<Kernel>) -> Rulebook {
        Rulebook { ops: OpTable::default(), type_rules: vec![], rules: vec![], kernel_for }
    }

    pub fn ops(&self) -> &OpTable {
        &self.ops
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Adds compiled rules ahead of all others, and in place of any of the same name.
    pub fn add_compiled(&mut self, compiled: &'static Compiled) -> Result<(), LoadError> {
        self.add_module(compiled.tables.clone(), Code::Compiled(compiled.entries))
    }

    /// Adds rules to be interpreted, ahead of all others and in place of any of the same name.
    pub fn add_program(&mut self, program: Program) -> Result<(), LoadError> {
        let Program { tables, functions, tests } = program;
        self.add_module(tables, Code::Interpreted { functions, tests })
    }

    /// Adds a rule written in Rust, ahead of all others and in place of any of the same name.
    pub fn add_rust_rule(
        &mut self,
        name: &str,
        stage: Stage,
        root: &str,
        rule: Arc<RustRule>,
    ) -> Result<(), LoadError> {
        let decl = RuleDecl {
            name: name.to_owned().into(),
            doc: Text::default(),
            stage,
            attributes: Default::default(),
            span: Span(0),
            root: 0,
            depth: 1,
            parameterised: false,
            variants: Default::default(),
        };
        self.put_first(vec![Rule { decl, root: self.op(root)?, body: Body::Rust(rule) }]);
        Ok(())
    }

    pub(super) fn type_rule(&self, op: &Op) -> Option<&(Arc<Module>, usize)> {
        self.type_rules.get(op.index()?)?.as_ref()
    }

    fn op(&self, name: &str) -> Result<Op, LoadError> {
        self.ops.get(name).cloned().ok_or_else(|| LoadError::Undeclared(name.to_owned()))
    }

    fn add_module(&mut self, tables: Tables, code: Code) -> Result<(), LoadError> {
        let mut typed_here = Vec::new();
        for (decl, type_rule) in tables.ops.iter() {
            match self.ops.get(&decl.name) {
                Some(old) if old.has_signature_of(decl) => {}
                Some(old) => {
                    return Err(LoadError::Redeclared {
                        old: old.to_string(),
                        new: decl.to_string(),
                    });
                }
                None => {
                    let index = self.ops.declare(decl.clone(), (self.kernel_for)(decl)).index();
                    typed_here.extend(index.zip(*type_rule));
                }
            }
        }
        let ops = tables.op_names.iter().map(|name| self.op(name)).collect::<Result<_, _>>()?;
        let literals = tables.literals.iter().map(Value::from).collect();
        let module = Arc::new(Module { tables, code, literals, ops });

        self.type_rules.resize(self.ops.iter().len(), None);
        for (op, function) in typed_here {
            self.type_rules[op] = Some((module.clone(), function));
        }
        let rules = module.tables.rules.iter().enumerate().map(|(index, decl)| Rule {
            decl: decl.clone(),
            root: module.ops[decl.root].clone(),
            body: Body::Pat(module.clone(), index),
        });
        self.put_first(rules.collect());
        Ok(())
    }

    fn put_first(&mut self, mut rules: Vec<Rule>) {
        if !self.rules.is_empty() {
            let names: rustc_hash::FxHashSet<&str> = rules.iter().map(Rule::family).collect();
            self.rules.retain(|old| !names.contains(old.family()));
        }
        rules.append(&mut self.rules);
        self.rules = rules;
    }
}
