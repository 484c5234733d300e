//! One constraint, as a Boolean circuit over "this column holds one of these levels".
//!
//! A circuit rather than a tree: sums share their partial results, and nothing needs recursion.

use crate::Level;

/// The output of a gate.
pub type Wire = usize;

/// One gate of a circuit.
#[derive(Debug, Clone)]
pub(super) enum LogicGate {
    /// A test of whether a column has one of some levels, which are sorted.
    Among(usize, Vec<Level>),
    Not(Wire),
    All(Vec<Wire>),
    Any(Vec<Wire>),
}

impl LogicGate {
    pub(super) fn inputs(&self) -> &[Wire] {
        match self {
            Self::Among(..) => &[],
            Self::Not(input) => std::slice::from_ref(input),
            Self::All(inputs) | Self::Any(inputs) => inputs,
        }
    }

    fn inputs_mut(&mut self) -> &mut [Wire] {
        match self {
            Self::Among(..) => &mut [],
            Self::Not(input) => std::slice::from_mut(input),
            Self::All(inputs) | Self::Any(inputs) => inputs,
        }
    }
}

/// A rule under construction.
#[derive(Default)]
pub struct Circuit {
    gates: Vec<LogicGate>,
}

impl Circuit {
    fn add(&mut self, gate: LogicGate) -> Wire {
        self.gates.push(gate);
        self.gates.len() - 1
    }

    pub fn among(&mut self, column: usize, levels: impl IntoIterator<Item = usize>) -> Wire {
        let mut levels: Vec<Level> = levels.into_iter().map(|level| level as Level).collect();
        levels.sort_unstable();
        levels.dedup();
        self.add(LogicGate::Among(column, levels))
    }

    pub fn constant(&mut self, holds: bool) -> Wire {
        self.add(if holds { LogicGate::All(Vec::new()) } else { LogicGate::Any(Vec::new()) })
    }

    pub fn not(&mut self, input: Wire) -> Wire {
        match self.gates[input] {
            LogicGate::Not(inner) => inner,
            _ => self.add(LogicGate::Not(input)),
        }
    }

    pub fn all(&mut self, inputs: Vec<Wire>) -> Wire {
        if let [only] = inputs[..] { only } else { self.add(LogicGate::All(inputs)) }
    }

    pub fn any(&mut self, inputs: Vec<Wire>) -> Wire {
        if let [only] = inputs[..] { only } else { self.add(LogicGate::Any(inputs)) }
    }

    pub fn implies(&mut self, condition: Wire, consequence: Wire) -> Wire {
        let unmet = self.not(condition);
        self.any(vec![unmet, consequence])
    }

    /// Copies `rule` into this circuit, with `leaf` standing in for each test of a column.
    pub fn include(&mut self, rule: &Rule, mut leaf: impl FnMut(&mut Self, usize, &[Level]) -> Wire) -> Wire {
        let mut wires: Vec<Wire> = Vec::with_capacity(rule.gates.len());
        for gate in &rule.gates {
            wires.push(if let LogicGate::Among(column, levels) = gate {
                leaf(self, *column, levels)
            } else {
                let mut gate = gate.clone();
                for input in gate.inputs_mut().iter_mut() {
                    *input = wires[*input];
                }
                self.add(gate)
            });
        }
        wires[wires.len() - 1]
    }

    /// The rule that `output` must hold, without the gates that it does not depend on.
    pub fn finish(mut self, output: Wire) -> Rule {
        self.gates.truncate(output + 1);
        let mut used = vec![false; output + 1];
        used[output] = true;
        for (wire, gate) in self.gates.iter_mut().enumerate().rev() {
            if used[wire] {
                for &input in gate.inputs_mut().iter() {
                    used[input] = true;
                }
            }
        }
        let mut renumbered = vec![0; output + 1];
        let mut gates = Vec::new();
        for (wire, mut gate) in self.gates.into_iter().enumerate().filter(|&(wire, _)| used[wire]) {
            for input in gate.inputs_mut().iter_mut() {
                *input = renumbered[*input];
            }
            renumbered[wire] = gates.len();
            gates.push(gate);
        }
        Rule { gates }
    }
}

/// A finished circuit. Each gate reads only earlier gates, and the last one says whether the rule holds.
#[derive(Debug, Clone)]
pub struct Rule {
    pub(super) gates: Vec<LogicGate>,
}

impl Rule {
    pub fn build(make: impl FnOnce(&mut Circuit) -> Wire) -> Self {
        let mut circuit = Circuit::default();
        let output = make(&mut circuit);
        circuit.finish(output)
    }

    /// The columns that the rule reads, sorted.
    pub fn columns(&self) -> Vec<usize> {
        let column =
            |gate: &LogicGate| if let LogicGate::Among(column, _) = gate { Some(*column) } else { None };
        let mut columns: Vec<usize> = self.gates.iter().filter_map(column).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    pub fn holds(&self, row: &[Level]) -> bool {
        let mut values: Vec<bool> = Vec::with_capacity(self.gates.len());
        for gate in &self.gates {
            values.push(match gate {
                LogicGate::Among(column, levels) => levels.binary_search(&row[*column]).is_ok(),
                LogicGate::Not(input) => !values[*input],
                LogicGate::All(inputs) => inputs.iter().all(|&input| values[input]),
                LogicGate::Any(inputs) => inputs.iter().any(|&input| values[input]),
            });
        }
        values[values.len() - 1]
    }
}
