//! The cheapest way to give each of some things one of two labels, by a minimum cut.

use std::collections::VecDeque;

use smallvec::SmallVec;

pub type Members = SmallVec<[u32; 4]>;

/// Costs `weight` unless its members, and its pin if it has one, all have the same label.
#[derive(Clone, Debug, Default)]
pub struct Agreement {
    pub members: Members,
    pub pin: Option<bool>,
    pub weight: u64,
}

/// The labels of least total cost. Among equals, the one with the fewest `true`s.
pub fn cheapest_labels(count: usize, agreements: &[Agreement]) -> Vec<bool> {
    let (source, sink) = (count as u32, count as u32 + 1);
    let mut network = Network { first_edges: vec![NONE; count + 2], edges: Vec::new() };
    for Agreement { members, pin, weight } in agreements {
        let pin = pin.map(|pin| if pin { source } else { sink });
        network.join(members.iter().copied().chain(pin).collect(), *weight);
    }
    loop {
        let levels = network.levels_from(source);
        if levels[sink as usize] == NONE {
            return levels[..count].iter().map(|level| *level != NONE).collect();
        }
        network.saturate(source, sink, &levels);
    }
}

/// No edge, or no level.
const NONE: u32 = u32::MAX;

struct Edge {
    to: u32,
    /// The next edge from the same vertex.
    next: u32,
    /// What it has left.
    capacity: u64,
}

/// Dinic's algorithm, without recursion. Edge `e ^ 1` is the reverse of edge `e`.
struct Network {
    /// By vertex.
    first_edges: Vec<u32>,
    edges: Vec<Edge>,
}

impl Network {
    /// Makes it cost `weight` to cut between any of `vertices`.
    fn join(&mut self, vertices: Members, weight: u64) {
        match vertices[..] {
            [] | [_] => {}
            [a, b] => self.add_edge(a, b, [weight, weight]),
            _ => {
                // Flow passes from any of them to any other through a single edge.
                let (entry, exit) = (self.add_vertex(), self.add_vertex());
                self.add_edge(entry, exit, [weight, 0]);
                for vertex in vertices {
                    self.add_edge(vertex, entry, [u64::MAX, 0]);
                    self.add_edge(exit, vertex, [u64::MAX, 0]);
                }
            }
        }
    }

    fn add_vertex(&mut self) -> u32 {
        self.first_edges.push(NONE);
        self.first_edges.len() as u32 - 1
    }

    fn add_edge(&mut self, from: u32, to: u32, [forth, back]: [u64; 2]) {
        for (from, to, capacity) in [(from, to, forth), (to, from, back)] {
            let first = &mut self.first_edges[from as usize];
            let next = std::mem::replace(first, self.edges.len() as u32);
            self.edges.push(Edge { to, next, capacity });
        }
    }

    fn edges_from(&self, vertex: u32) -> impl Iterator<Item = &Edge> {
        let first = self.edges.get(self.first_edges[vertex as usize] as usize);
        std::iter::successors(first, |edge| self.edges.get(edge.next as usize))
    }

    fn levels_from(&self, source: u32) -> Vec<u32> {
        let mut levels = vec![NONE; self.first_edges.len()];
        levels[source as usize] = 0;
        let mut queue = VecDeque::from([source]);
        while let Some(vertex) = queue.pop_front() {
            for edge in self.edges_from(vertex) {
                if edge.capacity > 0 && levels[edge.to as usize] == NONE {
                    levels[edge.to as usize] = levels[vertex as usize] + 1;
                    queue.push_back(edge.to);
                }
            }
        }
        levels
    }

    /// Sends flow along paths that rise one level at each edge, until none is left.
    fn saturate(&mut self, source: u32, sink: u32, levels: &[u32]) {
        let mut untried = self.first_edges.clone();
        let mut path: Vec<usize> = Vec::new();
        loop {
            let vertex = path.last().map_or(source, |edge| self.edges[*edge].to) as usize;
            if vertex == sink as usize {
                let flow = path.iter().map(|edge| self.edges[*edge].capacity).min().unwrap_or(0);
                for edge in &path {
                    self.edges[*edge].capacity -= flow;
                    self.edges[edge ^ 1].capacity += flow;
                }
                let full = path.iter().position(|edge| self.edges[*edge].capacity == 0);
                path.truncate(full.unwrap_or(0));
            } else if let Some(edge) = self.edges.get(untried[vertex] as usize) {
                let is_exhausted = edge.to != sink && untried[edge.to as usize] == NONE;
                let rises = levels[edge.to as usize] == levels[vertex] + 1;
                if edge.capacity > 0 && rises && !is_exhausted {
                    path.push(untried[vertex] as usize);
                } else {
                    untried[vertex] = edge.next;
                }
            } else if path.pop().is_none() {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(labels: &[bool], agreements: &[Agreement]) -> u64 {
        let broken = agreements.iter().filter(|a| {
            let all: Vec<bool> =
                a.members.iter().map(|member| labels[*member as usize]).chain(a.pin).collect();
            all.contains(&true) && all.contains(&false)
        });
        broken.map(|agreement| agreement.weight).sum()
    }

    #[test]
    fn agrees_with_brute_force() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let count = random.usize(1..=8);
            let agreements: Vec<Agreement> = (0..random.usize(..14))
                .map(|_| Agreement {
                    members: (0..random.usize(1..=4)).map(|_| random.u32(..count as u32)).collect(),
                    pin: [None, Some(false), Some(true)][random.usize(..3)],
                    weight: random.u64(..6),
                })
                .collect();
            let rank = |labels: &[bool]| {
                (cost(labels, &agreements), labels.iter().filter(|l| **l).count())
            };
            let every = (0..1 << count)
                .map(|bits| (0..count).map(|i| bits >> i & 1 == 1).collect::<Vec<_>>());
            let best = every.map(|labels| rank(&labels)).min();
            assert_eq!(Some(rank(&cheapest_labels(count, &agreements))), best, "{agreements:?}");
        }
    }
}
