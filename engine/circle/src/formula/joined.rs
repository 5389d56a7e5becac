//! Formulas side by side along one axis.

use circlet_engine::Array;
use itertools::Itertools;

use super::indices::{self, Indices, pick};
use super::{Form, Formula};
use crate::error::Fallible;
use crate::kernels::arrays;

pub struct Joined {
    members: Vec<Formula>,
    /// The index at which each member begins.
    starts: Vec<usize>,
    axis: usize,
}

/// `None` if the members differ on another axis.
pub fn join(mut members: Vec<Formula>, axis: usize) -> Option<Formula> {
    let across = |member: &Formula| {
        (axis < member.shape.len()).then(|| arrays::spliced(&member.shape, axis, &[]))
    };
    let mut shape = members.iter().map(across).all_equal_value().ok()??;
    let scalar = members[0].scalar;
    members.retain(|member| member.shape[axis] > 0);
    if members.len() == 1 {
        return members.pop();
    }
    let (mut starts, mut end) = (Vec::new(), 0);
    for member in &members {
        starts.push(end);
        end += member.shape[axis];
    }
    shape.insert(axis, end);
    Some(Formula { scalar, shape, form: Form::Joined(Joined { members, starts, axis }) })
}

impl Joined {
    pub fn part(&mut self, wanted: &[Indices]) -> Fallible<Array> {
        let Joined { members, starts, axis } = self;
        let owner = |index: usize| starts.partition_point(|start| *start <= index) - 1;
        // Each member is asked once, however the indices go back and forth.
        let mut asked =
            wanted[*axis].iter().enumerate().map(|(p, i)| (owner(i), i, p)).collect_vec();
        asked.sort_by_key(|(member, ..)| *member);
        let (mut of_member, mut parts) = (wanted.to_vec(), Vec::new());
        for share in asked.chunk_by(|a, b| a.0 == b.0) {
            let member = share[0].0;
            of_member[*axis] = share.iter().map(|(_, index, _)| index - starts[member]).collect();
            parts.push(members[member].part(&of_member)?);
        }
        let by_member = arrays::concatenate(&parts, *axis)?;
        let mut places = vec![0; asked.len()];
        asked.iter().enumerate().for_each(|(place, (.., position))| places[*position] = place);
        let mut in_order = indices::everything(by_member.shape());
        in_order[*axis] = places.into_iter().collect();
        pick(&by_member, &in_order)
    }
}
