//! Measures what each node would be with its references inlined, in one pass and without inlining them.

use crate::{
    Document,
    document::{Node, NodeId},
};

/// Closed chunks are loaded by recursion, which this bounds.
const MAX_CLOSED_HEIGHT: u16 = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    /// Saturates. Zero until the node is reached.
    pub inlined_bytes: u32,
    /// Saturates; the maximum stands for a cycle.
    height: u16,
    /// Reached from more than one place.
    pub is_shared: bool,
}

impl Shape {
    pub fn is_endless(self) -> bool {
        self.height == u16::MAX
    }

    pub fn fits(self, allowance: u32) -> bool {
        self.inlined_bytes <= allowance && self.height <= MAX_CLOSED_HEIGHT
    }
}

pub(super) struct Shapes(Vec<Shape>);

impl Shapes {
    pub fn of(&self, node: NodeId) -> Shape {
        self.0[node.index()]
    }

    pub fn measure(document: &Document, roots: impl Iterator<Item = NodeId>) -> Self {
        let mut shapes = vec![Shape::default(); document.node_count()];
        // Chains of references can be far longer than the call stack, so this keeps its own.
        let mut stack: Vec<(NodeId, bool)> = roots.map(|root| (root, false)).collect();
        while let Some((node, children_are_done)) = stack.pop() {
            let members = document.members(node).iter();
            let children = members.map(|&(key, member)| (key, document.at(member).target()));
            let shape = shapes[node.index()];
            shapes[node.index()] = if children_are_done {
                children.fold(Shape { inlined_bytes: 2, height: 0, ..shape }, |sum, (key, child)| {
                    let (child, key_bytes) = (shapes[child.index()], document.key_text(key).len() as u32 + 4);
                    let inlined_bytes = sum.inlined_bytes.saturating_add(child.inlined_bytes).saturating_add(key_bytes);
                    Shape { inlined_bytes, height: sum.height.max(child.height.saturating_add(1)), ..sum }
                })
            } else if shape.inlined_bytes > 0 {
                Shape { is_shared: true, ..shape }
            } else if let Node::Array(_) | Node::Object(_) = document.node(node) {
                stack.push((node, true));
                stack.extend(children.map(|(_, child)| (child, false)));
                // Whatever reaches this node before it is finished lies on a cycle.
                Shape { inlined_bytes: u32::MAX, height: u16::MAX, is_shared: false }
            } else {
                Shape { inlined_bytes: document.at(node).text().len() as u32 + 4, ..shape }
            };
        }
        Self(shapes)
    }
}
