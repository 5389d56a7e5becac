//! Removes mutation, by tracking which tensors share a storage.
//!
//! Each tensor of the source is a *cell*, and the cells of one storage form a tree of views. A
//! write changes one cell, and leaves the others stale. Reading a stale cell first scatters the
//! write up the tree, as far as it must, and then replays views down to that cell. Since nothing is
//! done before it is needed, a long chain of views and writes stays linear.

use std::rc::Rc;
use std::sync::Arc;

use circlet_engine::{NodeId, Tensor, TensorType, Value};

use super::{Builder, Meta};

const UNSURE: &str = "its result or its operand is written to, and the file does not tell whether \
    they share memory; clone() the result";
const NO_INVERSE: &str = "the model writes through this view, whose declaration names no inverse; \
    use a slice, or call run_decompositions() on the program";

#[derive(Clone, Copy, PartialEq)]
pub struct CellId(u32);

impl CellId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

struct Cell {
    tensor: Tensor,
    meta: Rc<Meta>,
    view: Option<Box<View>>,
    storage: u32,
    /// How many views lie between it and the root.
    depth: u32,
    /// The storage's version when `tensor` was last right.
    version: u32,
    /// Whether it, or a view that it is made from, may show an element twice.
    may_overlap: bool,
}

/// Result `result` of `node` is a view of `parent`, which is item `item` of its argument `arg`.
#[derive(Clone, Copy)]
pub struct View {
    pub parent: CellId,
    pub node: NodeId,
    pub result: usize,
    pub arg: usize,
    pub item: usize,
    /// If not, it may as well be a copy.
    pub certain: bool,
}

struct Storage {
    root: CellId,
    /// Counts the writes.
    version: u32,
    /// The highest cell that is not stale. Each cell above it is right outside the part that the
    /// view towards it shows.
    newest: CellId,
    is_used: bool,
}

#[derive(Default)]
pub struct Memory {
    cells: Vec<Cell>,
    storages: Vec<Storage>,
}

impl Memory {
    pub fn reserve(&mut self, cells: usize) {
        self.cells.reserve(cells);
        self.storages.reserve(cells);
    }

    /// A cell with a storage of its own.
    pub fn allocate(&mut self, tensor: Tensor, meta: Rc<Meta>) -> CellId {
        let (root, storage) = (CellId(self.cells.len() as u32), self.storages.len() as u32);
        self.storages.push(Storage { root, version: 0, newest: root, is_used: false });
        let (view, depth, version, may_overlap) = Default::default();
        self.cells.push(Cell { tensor, meta, view, storage, depth, version, may_overlap });
        root
    }

    /// The view's parent must have been read since the last write.
    pub fn add_view(&mut self, view: View, meta: Rc<Meta>) -> CellId {
        let Cell { storage, depth, version, may_overlap, .. } = self.cells[view.parent.index()];
        let (tensor, may_overlap) =
            (view.node.result(view.result), may_overlap || meta.may_overlap);
        let (view, depth) = (Some(Box::new(view)), depth + 1);
        self.cells.push(Cell { tensor, meta, view, storage, depth, version, may_overlap });
        CellId(self.cells.len() as u32 - 1)
    }

    pub fn meta(&self, cell: CellId) -> &Rc<Meta> {
        &self.cells[cell.index()].meta
    }

    pub fn root(&self, cell: CellId) -> CellId {
        self.storage(cell).root
    }

    pub fn is_written(&self, cell: CellId) -> bool {
        self.storage(cell).version > 0
    }

    pub fn is_used(&self, cell: CellId) -> bool {
        self.storage(cell).is_used
    }

    fn storage(&self, cell: CellId) -> &Storage {
        &self.storages[self.cells[cell.index()].storage as usize]
    }

    /// Gives a cell its present value.
    fn refresh(&mut self, cell: CellId, tensor: Tensor) {
        let version = self.storage(cell).version;
        let cell = &mut self.cells[cell.index()];
        (cell.tensor, cell.version) = (tensor, version);
    }

    fn make_newest(&mut self, cell: CellId, tensor: Tensor) {
        self.storages[self.cells[cell.index()].storage as usize].newest = cell;
        self.refresh(cell, tensor);
    }

    fn overwrite(&mut self, cell: CellId, tensor: Tensor) {
        self.storages[self.cells[cell.index()].storage as usize].version += 1;
        self.make_newest(cell, tensor);
    }
}

impl Builder<'_, '_> {
    /// The cell's value after every write so far.
    pub(super) fn read(&mut self, cell: CellId) -> Tensor {
        let storage = self.memory.cells[cell.index()].storage as usize;
        self.memory.storages[storage].is_used = true;
        let (mut at, mut stale) = (cell, Vec::new());
        while self.memory.cells[at.index()].version != self.memory.storages[storage].version {
            let newest = &self.memory.cells[self.memory.storages[storage].newest.index()];
            match (&self.memory.cells[at.index()], newest.view.as_deref().copied()) {
                (Cell { view: Some(view), depth, .. }, _) if *depth > newest.depth => {
                    stale.push((at, **view));
                    at = view.parent;
                }
                (_, Some(view)) => {
                    let scattered = self.scatter(view, newest.tensor);
                    self.memory.make_newest(view.parent, scattered);
                }
                (_, None) => unreachable!("a root that is the newest is not stale"),
            }
        }
        for (cell, view) in stale.into_iter().rev() {
            let replayed = self.replay(view);
            self.memory.refresh(cell, replayed);
        }
        self.memory.cells[cell.index()].tensor
    }

    /// `tensor` must have the cell's type.
    pub(super) fn write(&mut self, cell: CellId, tensor: Tensor) {
        self.read(cell);
        self.memory.overwrite(cell, tensor);
        // The write may show elsewhere in the same view, which only the root can tell.
        if self.memory.cells[cell.index()].may_overlap {
            let root = self.memory.root(cell);
            let whole = self.read(root);
            self.memory.overwrite(root, whole);
        }
    }

    /// The view, taken again of its parent's present value.
    fn replay(&mut self, view: View) -> Tensor {
        let parent = self.memory.cells[view.parent.index()].tensor;
        let node = &self.graph[view.node];
        if !view.certain {
            let ty = node.types()[view.result].clone();
            return self.refuse_view(view, &[("base", parent.into())], ty, UNSURE);
        }
        let mut args = node.args().to_vec();
        match &mut args[view.arg] {
            Value::List(items) => Arc::make_mut(items)[view.item] = parent.into(),
            single => *single = parent.into(),
        }
        let (op, types, origin) =
            (node.op().clone(), node.types().to_vec(), node.origin().cloned());
        self.graph.add_node(&op, args, types, origin).result(view.result)
    }

    /// The view's parent, with `changed` in the place that the view shows.
    fn scatter(&mut self, view: View, changed: Tensor) -> Tensor {
        let base = self.memory.cells[view.parent.index()].tensor;
        let (node, ty) = (&self.graph[view.node], self.graph.ty(base).clone());
        let declared = node.op().params[view.arg].attributes.view.as_ref();
        let inverse = declared.and_then(|declared| declared.inverse.as_deref());
        let Some(inverse) = inverse.and_then(|name| self.cx.ops.get(name)).filter(|_| view.certain)
        else {
            let named = [("base", base.into()), ("view", changed.into())];
            return self.refuse_view(
                view,
                &named,
                ty,
                if view.certain { NO_INVERSE } else { UNSURE },
            );
        };
        let names = || inverse.params.iter().map(|param| &*param.name);
        let index = |name| (name == "index").then(|| Value::from(view.result as i64));
        let others = names()
            .skip(2)
            .filter_map(|name| Some((name, node.arg(name).cloned().or_else(|| index(name))?)));
        let named: Vec<_> = names().zip([base.into(), changed.into()]).chain(others).collect();
        let current = std::mem::replace(&mut self.origin, node.origin().cloned());
        let scattered = self.build(inverse.name(), &named, ty);
        self.origin = current;
        scattered
    }

    fn refuse_view(
        &mut self,
        view: View,
        named: &[(&str, Value)],
        ty: TensorType,
        reason: &str,
    ) -> Tensor {
        let node = &self.graph[view.node];
        let (op, current) = (node.op().clone(), self.origin.take());
        self.origin = node.origin().cloned();
        let refused = self.refuse(op.name(), named, Arc::new([ty]), reason.into());
        self.origin = current;
        refused.result(0)
    }
}
