//! Plants mistakes in built-in rules, one at a time, and counts how many the check finds.

use circlet_dsl::builtin::Builtin;
use circlet_dsl::program::{Program, Ref, Role, Step, Variant};
use circlet_engine::declaration::{Base, Literal, OpDecl};
use circlet_engine::rewrite::Rulebook;
use itertools::Itertools;
use rayon::prelude::*;

use super::examiner::Examiner;
use super::{Suite, Verdict, program_of};

/// How many rules get each kind of mistake.
const SAMPLE: usize = 100;

/// Alters a step, or says that it cannot. It may add a literal.
type Mistake = fn(&mut Step, &Program, &mut Vec<Literal>) -> bool;

fn swap_operands(step: &mut Step, program: &Program, _: &mut Vec<Literal>) -> bool {
    let is_ordered = |op: &OpDecl| {
        let operands = op.params.iter().take(2).filter(|param| {
            matches!(param.ty.base, Base::Tensor | Base::Operand) && param.ty.suffixes.is_empty()
        });
        operands.count() == 2 && !op.attributes.commutative
    };
    let args = match step {
        Step::Build { op, args, .. } => {
            let mut ops = program.tables.ops.iter().map(|declared| &declared.decl);
            let name = &program.tables.op_names[*op];
            ops.any(|op| op.name == *name && is_ordered(op)).then_some(args)
        }
        Step::Call { function, args, .. } => {
            let name = &*program.functions[*function].name;
            ["minus", "over", "below", "at_most"].contains(&name).then_some(args)
        }
        Step::Builtin { builtin: Builtin::Subtract | Builtin::Divide, args, .. } => Some(args),
        _ => None,
    };
    args.filter(|args| args[0] != args[1]).map(|args| args.swap(0, 1)).is_some()
}

fn drop_guard(step: &mut Step, program: &Program, literals: &mut Vec<Literal>) -> bool {
    let Step::Guard { condition, .. } = step else { return false };
    *condition = new_literal(Literal::Bool(true), program, literals);
    true
}

fn change_constant(step: &mut Step, program: &Program, literals: &mut Vec<Literal>) -> bool {
    let (Step::Build { args, .. } | Step::Call { args, .. } | Step::Builtin { args, .. }) = step
    else {
        return false;
    };
    let found = args.iter_mut().find_map(|arg| {
        let Ref::Literal(index) = *arg else { return None };
        match program.tables.literals[index as usize] {
            Literal::Int(n) => Some((arg, Literal::Int(n.checked_add(1)?))),
            Literal::Float(x) if x.is_finite() => Some((arg, Literal::Float(x * 1.01 + 0.01))),
            _ => None,
        }
    });
    found.map(|(arg, other)| *arg = new_literal(other, program, literals)).is_some()
}

fn new_literal(literal: Literal, program: &Program, literals: &mut Vec<Literal>) -> Ref {
    literals.push(literal);
    Ref::Literal((program.tables.literals.len() + literals.len() - 1) as u32)
}

/// The steps of a rule that can take the mistake: guards where it matches, others where it builds.
fn sites(program: &Program, rule: usize, mistake: Mistake) -> Vec<usize> {
    let [Variant { function, .. }] = program.tables.rules[rule].variants[..] else { return vec![] };
    let function = &program.functions[function];
    let Role::Rule { matcher_steps } = function.role else { return vec![] };
    let fits = |(index, step): &(usize, &Step)| {
        (*index >= matcher_steps || matches!(step, Step::Guard { .. }))
            && mistake(&mut (*step).clone(), program, &mut vec![])
    };
    function.body.steps.iter().enumerate().filter(fits).map(|(index, _)| index).collect()
}

fn altered(program: &Program, rule: usize, site: usize, mistake: Mistake) -> Program {
    let (mut altered, mut literals) = (program.clone(), Vec::new());
    let function = &mut altered.functions[program.tables.rules[rule].variants[0].function];
    mistake(&mut function.body.steps[site], program, &mut literals);
    altered.tables.literals.to_mut().extend(literals);
    altered
}

#[test]
fn most_altered_rules_are_caught() {
    let suite = Suite::built_in().unwrap();
    let program = program_of(&circlet_patterns::built_in().tables).unwrap();
    let name = |rule: usize| &*program.tables.rules[rule].name;
    let verdict = |book: &Rulebook, index: usize| {
        let (rule, records) =
            (book.rules().iter().find(|r| r.name() == name(index))?, &suite.records);
        Some(Examiner { rule, book, compiled: None, built_in: None, records }.examine()?.1)
    };
    // Many guards only choose between two right results, so that only a `reject` notices.
    let kinds: [(&str, Mistake, usize); 3] = [
        ("swapped operands", swap_operands, 85),
        ("a dropped guard", drop_guard, 30),
        ("another constant", change_constant, 70),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let too_few = kinds.map(|(kind, mistake, least_percent)| {
        // One member of each family, so that the large families do not decide the count.
        let families =
            (0..program.tables.rules.len()).unique_by(|rule| name(*rule).split('[').next());
        let site_in = |rule| Some((rule, random.choice(sites(&program, rule, mistake))?));
        let mut places = families.filter_map(site_in).collect_vec();
        random.shuffle(&mut places);
        let checked =
            places.into_iter().filter(|at| verdict(&suite.book, at.0) == Some(Verdict::Passed));
        let places = checked.take(SAMPLE).collect_vec();
        let escapes = |(rule, site): &&(usize, usize)| {
            let mut book = suite.book.clone();
            book.add_program(altered(&program, *rule, *site, mistake)).unwrap();
            !matches!(verdict(&book, *rule), Some(Verdict::Failed(_)))
        };
        let escaped: Vec<_> = places.par_iter().filter(escapes).collect();
        let (caught, all) = (places.len() - escaped.len(), places.len());
        let names = escaped.iter().map(|(rule, _)| name(*rule)).sorted().join(", ");
        println!("{kind}: {caught} of {all} caught; not in {names}");
        all < SAMPLE / 2 || caught * 100 < all * least_percent
    });
    assert_eq!(too_few, [false; 3]);
}
