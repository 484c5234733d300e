//! Crossover and mutation.

use crate::aim::{Aim, Candidate};
use crate::gene::{Gene, have_same_keys};
use crate::rng::Rng;
use crate::settings::{Crossover, Genetic};

pub struct Breeder {
    settings: Genetic,
    /// Room for the parents' genes.
    genes: [Vec<Gene>; 2],
}

/// Leaves in `own` only the genes that the crossover changes, with their new values.
fn cross(kind: Crossover, own: &mut Vec<Gene>, other: &[Gene], rng: &mut Rng) {
    let count = own.len();
    let mut cut = || 1 + rng.below(count.saturating_sub(1));
    let span = match kind {
        Crossover::OnePoint => cut()..count,
        Crossover::TwoPoint => {
            let (first, second) = (cut(), cut());
            first.min(second)..if first == second { count } else { first.max(second) }
        }
        _ => 0..count,
    };
    let (weight, mut indexes) = (rng.fraction(), 0..count);
    own.retain_mut(|gene| {
        let index = indexes.next().filter(|index| span.contains(index));
        let Some(twin) = index.and_then(|index| gene.twin(index, other)) else { return false };
        let crossed = match kind {
            Crossover::Arithmetic => gene.moved(weight * gene.gap_to(twin)),
            Crossover::Uniform if rng.one_in(2) => return false,
            _ => gene.with_value_of(twin),
        };
        std::mem::replace(gene, crossed) != crossed
    });
}

impl Breeder {
    pub fn new(settings: Genetic) -> Self {
        Self { settings, genes: [Vec::new(), Vec::new()] }
    }

    /// None if it would equal the first parent.
    fn crossed<C: Candidate>(&mut self, aim: &Aim<C>, parents: [&C; 2], rng: &mut Rng) -> Option<C> {
        let [own, other] = &mut self.genes;
        aim.read_genes(parents[0], own);
        aim.read_genes(parents[1], other);
        if !have_same_keys(own, other) && rng.one_in(2) {
            return Some(aim.problem.spliced(parents[0], parents[1], rng));
        }
        cross(self.settings.crossover, own, other, rng);
        (!own.is_empty()).then(|| aim.problem.with_genes(parents[0], own))
    }

    /// Half of the mutations step one gene, and the others are the problem's own.
    pub fn mutated<C: Candidate>(&mut self, aim: &Aim<C>, parent: &C, rng: &mut Rng) -> C {
        if rng.one_in(2) {
            aim.read_genes(parent, &mut self.genes[0]);
            if let Some(gene) = rng.pick(&self.genes[0]).and_then(|gene| gene.stepped(gene.random_steps(rng)))
            {
                return aim.problem.with_genes(parent, &[gene]);
            }
        }
        aim.mutated(parent, rng)
    }

    /// None stands for a copy of the first parent. `vigour` scales the chances of crossover and of mutation.
    pub fn child_or_copy<C: Candidate>(
        &mut self,
        aim: &Aim<C>,
        parents: [&C; 2],
        vigour: [f64; 2],
        rng: &mut Rng,
    ) -> Option<C> {
        let Genetic { crossover, crossover_rate, mutation_rate, .. } = self.settings;
        let crosses = crossover != Crossover::None && rng.chance(crossover_rate * vigour[0]);
        let child = if crosses { self.crossed(aim, parents, rng) } else { None };
        if rng.chance(mutation_rate * vigour[1]) {
            return Some(self.mutated(aim, child.as_ref().unwrap_or(parents[0]), rng));
        }
        child
    }

    /// For searches in which parents survive by themselves, so that a copy is of no use.
    pub fn child<C: Candidate>(&mut self, aim: &Aim<C>, parents: [&C; 2], rng: &mut Rng) -> C {
        self.child_or_copy(aim, parents, [1.0; 2], rng).unwrap_or_else(|| self.mutated(aim, parents[0], rng))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::gene::Number;

    /// Every child of 0000 and 9999 that turns up.
    fn children(kind: Crossover) -> Vec<String> {
        let parent = |value| {
            let gene = |key| Gene { key, address: key, number: Number::Whole { value, min: 0, max: 9 } };
            Vec::from_iter((0..4).map(gene))
        };
        let mut rng = Rng::new(1, 0);
        let child = |_| {
            let (mut changed, mut digits) = (parent(0), [0.0; 4]);
            cross(kind, &mut changed, &parent(9), &mut rng);
            changed.iter().for_each(|gene| digits[gene.address as usize] = gene.value());
            digits.map(|digit| digit.to_string()).concat()
        };
        (0..1000).map(child).collect::<BTreeSet<_>>().into_iter().collect()
    }

    #[test]
    fn each_kind_of_crossover_gives_its_own_children() {
        assert_eq!(children(Crossover::OnePoint), ["0009", "0099", "0999"]);
        assert_eq!(children(Crossover::TwoPoint), ["0009", "0090", "0099", "0900", "0990", "0999"]);
        assert_eq!(children(Crossover::Uniform).len(), 16);
        assert_eq!(children(Crossover::Arithmetic), Vec::from_iter((0..10).map(|d| d.to_string().repeat(4))));
    }
}
