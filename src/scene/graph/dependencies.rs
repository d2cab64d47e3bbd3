//! Sorts the entities by what they depend on, and reports cycles and chains that cannot be evaluated.

use super::{Graph, camera::Camera};
use crate::base::diagnostic::{Diagnostic, Diagnostics};

/// Placing an entity recurses through what it depends on, so this bounds the stack.
const MAX_DEPTH: usize = 256;

struct Node {
    dependencies: Vec<usize>,
    dependents: Vec<usize>,
    /// How many of its dependencies have yet to be sorted.
    pending: usize,
    /// The entities in the longest chain of dependencies that ends with it.
    depth: usize,
    /// Whether a camera with a `lag` is among all that it depends on.
    depends_on_lag: bool,
}

/// Each entity after those that it depends on (Kahn, 1962). One that is in a cycle, or depends on one, is left out.
pub fn topological_order(graph: &Graph, problems: &mut Diagnostics) -> Vec<usize> {
    let mut nodes = nodes_of(graph);
    let mut ready: Vec<usize> = graph.indices().filter(|&entity| nodes[entity].pending == 0).collect();
    let mut order = Vec::new();
    while let Some(entity) = ready.pop() {
        order.push(entity);
        check_chain(graph, entity, &nodes[entity], problems);
        let depth = nodes[entity].depth;
        let lags = nodes[entity].depends_on_lag || has_lag(graph, entity);
        for dependent in std::mem::take(&mut nodes[entity].dependents) {
            let node = &mut nodes[dependent];
            node.depth = node.depth.max(depth + 1);
            node.depends_on_lag |= lags;
            node.pending -= 1;
            if node.pending == 0 {
                ready.push(dependent);
            }
        }
    }
    for cycle in find_cycles(&nodes) {
        report_cycle(graph, &cycle, problems);
    }
    order
}

fn nodes_of(graph: &Graph) -> Vec<Node> {
    let node_of = |entity: usize| {
        let dependencies: Vec<usize> = graph.dependencies(entity).iter().map(|anchor| anchor.entity).collect();
        Node {
            pending: dependencies.len(),
            dependencies,
            dependents: Vec::new(),
            depth: 1,
            depends_on_lag: false,
        }
    };
    let mut nodes: Vec<Node> = graph.indices().map(node_of).collect();
    for entity in graph.indices() {
        for dependency in nodes[entity].dependencies.clone() {
            nodes[dependency].dependents.push(entity);
        }
    }
    nodes
}

fn has_lag(graph: &Graph, entity: usize) -> bool {
    graph.camera(entity).is_some_and(Camera::has_lag)
}

fn check_chain(graph: &Graph, entity: usize, node: &Node, problems: &mut Diagnostics) {
    let name = graph.names.name(entity);
    let span = graph.names.span(entity);
    // Only the first entity past the limit is reported.
    if node.depth == MAX_DEPTH + 1 {
        problems.error(span, format!("`{name}` is nested deeper than the limit of {MAX_DEPTH}"));
    }
    // A lag evaluates its target dozens of times, so the cost of a chain of them would grow exponentially.
    if node.depends_on_lag && has_lag(graph, entity) {
        let message = format!("`{name}` has a `lag`, so it cannot follow another camera that has one");
        problems.error(span, message);
    }
}

/// Each node that is still pending has a dependency that is too, so a walk along those ends in a cycle.
fn find_cycles(nodes: &[Node]) -> Vec<Vec<usize>> {
    let is_pending = |entity: &usize| nodes[*entity].pending > 0;
    let mut cycles = Vec::new();
    let mut visited = vec![false; nodes.len()];
    for start in (0..nodes.len()).filter(is_pending) {
        let mut walk = Vec::new();
        let mut entity = start;
        while !visited[entity] {
            visited[entity] = true;
            walk.push(entity);
            let next = nodes[entity].dependencies.iter().copied().find(is_pending);
            entity = next.unwrap_or(entity);
        }
        // A walk that runs into an earlier walk has found no new cycle.
        if let Some(first) = walk.iter().position(|&earlier| earlier == entity) {
            cycles.push(walk.split_off(first));
        }
    }
    cycles
}

fn report_cycle(graph: &Graph, cycle: &[usize], problems: &mut Diagnostics) {
    let first = cycle[0];
    let names: Vec<&str> = cycle
        .iter()
        .chain([&first])
        .map(|&entity| graph.names.name(entity))
        .collect();
    let error = Diagnostic::error(graph.names.span(first), format!("`{}` depends on itself", names[0]));
    let help = format!("`parent`, `look_at` and `node` make the cycle {}", names.join(" → "));
    problems.push(error.help(help));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unsorted(dependencies: &[usize]) -> Node {
        Node {
            dependencies: dependencies.to_vec(),
            dependents: Vec::new(),
            pending: dependencies.len(),
            depth: 1,
            depends_on_lag: false,
        }
    }

    #[test]
    fn each_cycle_is_found_once_without_what_leads_into_it() {
        let nodes = [
            unsorted(&[1]),
            unsorted(&[5, 2]),
            unsorted(&[1]),
            unsorted(&[2]),
            unsorted(&[4]),
            unsorted(&[]),
        ];
        assert_eq!(find_cycles(&nodes), [vec![1, 2], vec![4]]);
    }
}
