//! A graph's nodes, packed as they are parsed. They cannot be imported at once, since their types
//! come later in the JSON.

use std::fmt;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Argument, Distinct};
use crate::origin::{Site, SiteParser, Sites};
use crate::pages;

/// A node as the JSON has it.
mod json {
    use std::borrow::Cow;

    use serde::Deserialize;

    use crate::schema::{Argument, Metadata};

    #[derive(Deserialize)]
    pub struct Node<'a> {
        #[serde(borrow)]
        pub target: Cow<'a, str>,
        pub inputs: Vec<Input<'a>>,
        pub outputs: Vec<Argument>,
        #[serde(default)]
        pub metadata: Metadata<'a>,
    }

    #[derive(Deserialize)]
    pub struct Input<'a> {
        #[serde(borrow)]
        pub name: Cow<'a, str>,
        pub arg: Argument,
    }
}

pub struct Node<'a> {
    pub target: &'a str,
    pub inputs: Vec<Input<'a>>,
    pub outputs: Vec<&'a Argument>,
    pub site: Site,
}

pub struct Input<'a> {
    pub name: &'a str,
    pub arg: &'a Argument,
}

/// Each distinct word and argument is kept once, and named by its index.
pub struct Nodes {
    heads: Vec<Head>,
    /// Those of each node in turn.
    inputs: Vec<PackedInput>,
    outputs: Vec<u32>,
    /// Targets, and the names of parameters.
    words: Vec<Box<str>>,
    arguments: Vec<Argument>,
    pub sites: Sites,
}

struct Head {
    target: u32,
    input_count: u32,
    output_count: u32,
    site: Site,
}

struct PackedInput {
    name: u32,
    arg: u32,
}

impl Nodes {
    /// In program order.
    pub fn iter(&self) -> impl Iterator<Item = Node<'_>> {
        let word = |index: u32| &*self.words[index as usize];
        let argument = |index: &u32| &self.arguments[*index as usize];
        let input = move |packed: &PackedInput| Input {
            name: word(packed.name),
            arg: argument(&packed.arg),
        };
        let (mut inputs, mut outputs) = (self.inputs.iter(), self.outputs.iter());
        self.heads.iter().map(move |head| Node {
            target: word(head.target),
            inputs: inputs.by_ref().take(head.input_count as usize).map(input).collect(),
            outputs: outputs.by_ref().take(head.output_count as usize).map(argument).collect(),
            site: head.site,
        })
    }
}

impl<'de> Deserialize<'de> for Nodes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Nodes, D::Error> {
        deserializer.deserialize_seq(Packer::default())
    }
}

#[derive(Default)]
struct Packer<'de> {
    heads: Vec<Head>,
    inputs: Vec<PackedInput>,
    outputs: Vec<u32>,
    words: Distinct<Box<str>>,
    arguments: Distinct<Argument>,
    sites: SiteParser<'de>,
}

impl<'de> Packer<'de> {
    fn push(&mut self, node: json::Node<'de>) {
        self.heads.push(Head {
            target: self.words.index_of_text(&node.target),
            input_count: node.inputs.len() as u32,
            output_count: node.outputs.len() as u32,
            site: self.sites.parse(&node.metadata),
        });
        self.inputs.extend(node.inputs.into_iter().map(|input| PackedInput {
            name: self.words.index_of_text(&input.name),
            arg: self.arguments.index_of(input.arg),
        }));
        self.outputs.extend(node.outputs.into_iter().map(|arg| self.arguments.index_of(arg)));
    }

    /// No index or count is higher than this sum.
    fn fits_indices(&self) -> bool {
        u32::try_from(self.heads.len() + self.inputs.len() + self.outputs.len()).is_ok()
    }
}

impl<'de> Visitor<'de> for Packer<'de> {
    type Value = Nodes;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut nodes: A) -> Result<Nodes, A::Error> {
        while let Some(node) = nodes.next_element::<json::Node>()? {
            pages::parsed_up_to(&node.target);
            self.push(node);
            if !self.fits_indices() {
                return Err(A::Error::custom("a graph has 2^32 nodes and arguments, or more"));
            }
        }
        let Packer { heads, inputs, outputs, words, arguments, sites } = self;
        let (words, arguments, sites) = (words.into_vec(), arguments.into_vec(), sites.finish());
        Ok(Nodes { heads, inputs, outputs, words, arguments, sites })
    }
}
