//! Finite fields of small order, as tables.

use super::digits;
use crate::Level;

/// A finite field. Its elements are `0..order`, read as polynomials whose coefficients are their digits.
pub struct GaloisField {
    pub order: usize,
    sums: Vec<Level>,
    products: Vec<Level>,
    negatives: Vec<Level>,
}

fn prime_and_exponent(order: usize) -> Option<(usize, usize)> {
    let prime = (2..=order).find(|factor| order.is_multiple_of(*factor))?;
    let exponent = order.ilog(prime);
    (prime.pow(exponent) == order).then_some((prime, exponent as usize))
}

pub fn is_prime_power(order: usize) -> bool {
    prime_and_exponent(order).is_some()
}

impl GaloisField {
    pub fn new(order: usize) -> Self {
        let (prime, exponent) = prime_and_exponent(order).expect("a field's order is a prime power");
        let add = |a: usize, b: usize| {
            let pairs = digits(a, prime, exponent).into_iter().zip(digits(b, prime, exponent));
            pairs.rev().fold(0, |sum, (a, b)| sum * prime + usize::from(a + b) % prime)
        };
        // Try each meaning of x^exponent until the powers of x run through all the non-zero elements.
        let powers_for = |overflow: usize| {
            let top = order / prime;
            let times_x = |&a: &usize| Some((0..a / top).fold(a % top * prime, |sum, _| add(sum, overflow)));
            let powers: Vec<usize> = std::iter::successors(Some(1), times_x).take(order).collect();
            (powers[1..].iter().position(|&power| power == 1) == Some(order - 2)).then_some(powers)
        };
        let powers = (1..order).find_map(powers_for).expect("every finite field has a primitive element");
        let mut products = vec![0; order * order];
        for i in 0..order - 1 {
            for j in 0..order - 1 {
                products[powers[i] * order + powers[j]] = powers[(i + j) % (order - 1)] as Level;
            }
        }
        let sums = (0..order * order).map(|index| add(index / order, index % order) as Level).collect();
        let negatives = products[(prime - 1) * order..][..order].to_vec();
        Self { order, sums, products, negatives }
    }

    pub fn add(&self, a: Level, b: Level) -> Level {
        self.sums[usize::from(a) * self.order + usize::from(b)]
    }

    pub fn subtract(&self, a: Level, b: Level) -> Level {
        self.add(a, self.negatives[usize::from(b)])
    }

    pub fn multiply(&self, a: Level, b: Level) -> Level {
        self.products[usize::from(a) * self.order + usize::from(b)]
    }

    pub fn dot(&self, a: &[Level], b: &[Level]) -> Level {
        a.iter().zip(b).fold(0, |sum, (&a, &b)| self.add(sum, self.multiply(a, b)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_field_laws_hold() {
        for order in (2..33).filter(|&order| is_prime_power(order)) {
            let field = GaloisField::new(order);
            for index in 0..order.pow(3) {
                let [a, b, c] = digits(index, order, 3)[..] else { unreachable!() };
                assert_eq!(field.multiply(a, field.add(b, c)), field.dot(&[a, a], &[b, c]));
                assert_eq!(field.add(field.subtract(a, b), b), a);
                assert_eq!(field.multiply(a, b) == 0, a == 0 || b == 0);
            }
        }
    }
}
