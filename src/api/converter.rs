//! The library's front: rules and options, and conversions with them.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use circlet_dsl::{SourceFile, check, check_with_prelude, read_sources};
use circlet_engine::rewrite::{Compiled, Context, Rule, RuleSet, Rulebook, Selection, Stop};
use circlet_engine::{Bytes, Model, NodeId, Op, Tensor};
use itertools::Itertools;

use crate::api::progress::{Listener, Progress};
use crate::passes::Passes;
use crate::quantizer::Bits;
use crate::read::programs::Input;
use crate::read::source;
use crate::rewrite::explain::Onlooker;
use crate::rewrite::history::History;
use crate::rewrite::pipeline::Pipeline;
use crate::rewrite::steps::Step;
use crate::write::output;
use crate::{Error, Options, Report, Stage};

/// Names a copy of `patterns/` whose rules are interpreted in place of the compiled ones.
const PATTERNS_VARIABLE: &str = "CIRCLET_PATTERNS";

/// The built-in rules, any of your own, and the options to convert with.
#[derive(Clone)]
pub struct Converter {
    pub options: Options,
    pub(crate) book: Rulebook,
    pub(crate) prelude: Vec<SourceFile>,
    pub(crate) passes: Vec<(Stage, Passes)>,
    pub(crate) listener: Listener,
}

impl Default for Converter {
    fn default() -> Converter {
        Converter::new()
    }
}

impl Converter {
    pub fn new() -> Converter {
        let mut book = Rulebook::new(circlet_circle::kernel_for);
        book.add_compiled(circlet_patterns::built_in())
            .expect("the built-in rules declare their operators");
        let prelude =
            circlet_prelude::FILES.iter().map(|(path, text)| SourceFile::new(*path, *text));
        Converter {
            options: Options::default(),
            book,
            prelude: prelude.collect(),
            passes: vec![],
            listener: Listener::default(),
        }
    }

    /// As [`Converter::new`], unless `CIRCLET_PATTERNS` names a folder of rules to stand in for the
    /// built-in ones. That lets them be edited without a rebuild.
    #[doc(hidden)]
    pub fn from_environment() -> Result<Converter, Error> {
        let Some(folder) = std::env::var_os(PATTERNS_VARIABLE) else { return Ok(Converter::new()) };
        let folder = Path::new(&folder);
        let mut book = Rulebook::new(circlet_circle::kernel_for);
        let (prelude, mut files) = (sources([folder.join("prelude")])?, sources([folder])?);
        files.retain(|file| prelude.iter().all(|shared| shared.path != file.path));
        book.add_program(check_with_prelude(&prelude, &files)?)?;
        Ok(Converter {
            options: Options::default(),
            book,
            passes: vec![],
            listener: Listener::default(),
            prelude,
        })
    }

    /// Loads `.pat` files, and folders of them, as one set. They are interpreted, and tried ahead of
    /// all rules added before.
    pub fn load_rules(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), Error> {
        let files = sources(paths)?;
        if files.is_empty() {
            return Ok(());
        }
        let program = check(&self.prelude, &files)?;
        check_circle_declarations(&program.tables)?;
        Ok(self.book.add_program(program)?)
    }

    /// Adds what [`rules!`](crate::rules) compiled, ahead of all rules added before.
    pub fn add_rules(&mut self, rules: &'static Compiled) -> Result<(), Error> {
        check_circle_declarations(&rules.tables)?;
        Ok(self.book.add_compiled(rules)?)
    }

    /// Adds a rule written in Rust, ahead of all rules added before. It is tried on each node of the
    /// operator `root`, and returns a tensor for each of the node's results.
    pub fn add_rust_rule(
        &mut self,
        name: &str,
        stage: Stage,
        root: &str,
        rule: impl Fn(&mut Context, NodeId) -> Result<Vec<Tensor>, Stop> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        Ok(self.book.add_rust_rule(name, stage, root, Arc::new(rule))?)
    }

    /// Has every conversion run `passes` when the stage `after` has ended.
    pub fn add_passes(&mut self, after: Stage, passes: Passes) {
        self.passes.push((after, passes));
    }

    /// Has `listener` told how each conversion is getting on. It may be called from several threads.
    pub fn on_progress(&mut self, listener: impl Fn(Progress) + Send + Sync + 'static) {
        self.listener = Listener(Some(Arc::new(listener)));
    }

    /// Every rule, in the order that they are tried, whether or not the options switch it on.
    pub fn rules(&self) -> &[Rule] {
        self.book.rules()
    }

    /// What is likely a slip in the loaded rules or in the options. Each [`Report`] holds these too.
    pub fn warnings(&self) -> Vec<String> {
        [self.book.warnings(), self.selection().warnings(&self.book)].concat()
    }

    /// Every declared operator.
    pub fn operators(&self) -> impl Iterator<Item = &Op> {
        self.book.ops().iter()
    }

    /// Converts a `.pt2` file. If that fails, an earlier file at `output` stays as it was. A name that
    /// ends in `.nnpkg` makes an nnpackage.
    pub fn convert_file(
        &self,
        input: impl AsRef<Path>,
        output: impl AsRef<Path>,
    ) -> Result<Report, Error> {
        self.convert_files([input], output)
    }

    /// Converts `.pt2` files to one file, in which each is a signature that is named after it. They
    /// share the weights that are equal.
    pub fn convert_files(
        &self,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
        output: impl AsRef<Path>,
    ) -> Result<Report, Error> {
        let (paths, output, start) =
            (inputs.into_iter().collect_vec(), output.as_ref(), Instant::now());
        let inputs = paths.iter().map(|path| {
            output::ensure_distinct(path.as_ref(), output)?;
            Ok(Input { path: Some(path.as_ref()), source: source::open(path.as_ref())? })
        });
        let inputs: Vec<Input> = inputs.collect::<Result<_, Error>>()?;
        let (model, report) = self.finished(&inputs)?;
        let sources = inputs.into_iter().map(|input| input.source).collect_vec();
        self.write_file(&model, &sources, output, report, start)
    }

    /// Converts a `.pt2` file to the contents of a Circle file.
    pub fn convert_file_to_bytes(
        &self,
        input: impl AsRef<Path>,
    ) -> Result<(Vec<u8>, Report), Error> {
        self.input_to_bytes(Input {
            path: Some(input.as_ref()),
            source: source::open(input.as_ref())?,
        })
    }

    /// Converts the contents of a `.pt2` file to those of a Circle file.
    pub fn convert_bytes(
        &self,
        pt2: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<(Vec<u8>, Report), Error> {
        self.input_to_bytes(Input { path: None, source: Bytes::from_owner(pt2).into() })
    }

    fn input_to_bytes(&self, input: Input) -> Result<(Vec<u8>, Report), Error> {
        let start = Instant::now();
        let (model, report) = self.finished(&[input])?;
        self.write_bytes(&model, report, start)
    }

    /// Converts a model that this converter read or built to the contents of a Circle file.
    pub fn convert_model(&self, model: impl Into<Model>) -> Result<(Vec<u8>, Report), Error> {
        let (mut model, start) = (model.into(), Instant::now());
        let operators_in = model.graphs.iter().map(|graph| graph.operations().len()).sum();
        let report =
            self.finish(&mut model, Report { operators_in, ..Report::default() }, |p, model| {
                p.run(model)
            })?;
        self.write_bytes(&model, report, start)
    }

    /// Runs the stages up to and including `last`. What no rule lowers stays in the graph.
    pub fn rewrite(&self, model: &mut Model, last: Stage) -> Result<(), Error> {
        self.rewrite_before(model, last, None, None).map(drop)
    }

    /// Gives back the `history`, with what has happened.
    pub(crate) fn rewrite_before(
        &self,
        model: &mut Model,
        last: Stage,
        onlooker: Option<&mut Onlooker>,
        history: Option<History>,
    ) -> Result<Option<History>, Error> {
        let (rules, options) =
            (self.rule_set()?, Options { stop_after: Some(last), ..self.options.clone() });
        let mut pipeline = Pipeline::new(self, &rules, &options);
        (pipeline.tolerant, pipeline.onlooker) = (true, onlooker);
        pipeline.history = history.or(pipeline.history);
        pipeline.run(model).map(|()| pipeline.history)
    }

    /// The model that `convert` would write for a `.pt2` file, or `optimize` for another.
    pub(crate) fn outcome(&self, path: &Path) -> Result<(Model, Report), Error> {
        let source = source::open(path)?;
        match source.is_pt2(path) {
            true => self.finished(&[Input { path: Some(path), source }]),
            false => self.optimized(path, &source),
        }
    }

    /// Programs are calibrated together, so that they go on sharing their weights.
    fn finished(&self, inputs: &[Input]) -> Result<(Model, Report), Error> {
        if self.options.calibrate.is_none() {
            return self.import_all(inputs, |model, report| {
                self.finish(model, report, |p, model| p.run(model))
            });
        }
        let early: Step = |pipeline, model| pipeline.run_stages(model, Stage::Tidy..=Stage::Fuse);
        let late: Step =
            |pipeline, model| pipeline.run_stages(model, Stage::Legalize..=Stage::Sizes);
        let (mut model, report) =
            self.import_all(inputs, |model, report| self.finish(model, report, early))?;
        self.finish(&mut model, report, late).map(|report| (model, report))
    }

    /// An error if the options ask to quantise, and would stop before that.
    pub(crate) fn ensure_quantizer_is_reached(&self) -> Result<(), Error> {
        match (Bits::asked_by(&self.options)?, self.options.stop_after) {
            (Some(_), Some(last)) if last < Stage::Legalize => Err(Error::Options(format!(
                "quantising is a part of `legalize`, so it cannot stop after `{last}`"
            ))),
            _ => Ok(()),
        }
    }

    /// Runs stages that a file needs.
    fn finish(&self, model: &mut Model, report: Report, stages: Step) -> Result<Report, Error> {
        self.ensure_quantizer_is_reached()?;
        if self.options.stop_after.is_some_and(|last| last < Stage::Lower) {
            let advice = "a Circle file needs the `lower` stage; `circlet show --after aten` prints that graph";
            return Err(Error::Options(advice.into()));
        }
        let rules = self.rule_set()?;
        let mut pipeline = Pipeline::new(self, &rules, &self.options);
        stages(&mut pipeline, model)?;
        Ok(report.joined(pipeline.into_report()))
    }

    pub(crate) fn rule_set(&self) -> Result<RuleSet<'_>, Error> {
        Ok(RuleSet::new(&self.book, &self.selection())?)
    }

    fn selection(&self) -> Selection {
        let Options { target, enable, disable, exact, .. } = self.options.clone();
        Selection { target, enabled: enable, disabled: disable, exact }
    }
}

pub fn sources(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Vec<SourceFile>, Error> {
    let mut files = Vec::new();
    for path in paths {
        let found = read_sources(path.as_ref()).map_err(|cause| Error::Rules(cause.into()))?;
        if found.is_empty() {
            return Err(Error::Rules(
                format!("{} holds no .pat files", path.as_ref().display()).into(),
            ));
        }
        files.extend(found);
    }
    Ok(files)
}

fn check_circle_declarations(tables: &circlet_dsl::program::Tables) -> Result<(), Error> {
    for op in tables.ops.iter().map(|declared| &declared.decl) {
        let wrong = |why| {
            Error::Rules(format!("the operator `{}` is declared wrongly: {why}", op.name).into())
        };
        circlet_circle::check_declaration(op).map_err(wrong)?;
    }
    Ok(())
}
