//! Ranking by several objectives, each of which is better when less (Deb et al., 2002).

use std::cmp::Ordering;

/// Compares two points by Pareto dominance. The result is less if the first dominates the second, greater if
/// the second dominates the first, and equal otherwise.
fn dominance<T: PartialOrd>(first: &[T], second: &[T]) -> Ordering {
    let mut wins = false;
    let mut loses = false;
    for (own, other) in first.iter().zip(second) {
        wins |= own < other;
        loses |= own > other;
        if wins && loses {
            break;
        }
    }
    loses.cmp(&wins)
}

/// Sorts some of the `points`, known by their indexes, into fronts. Only earlier fronts dominate a point.
pub fn fronts<T: PartialOrd>(points: &[&[T]], among: &[usize]) -> Vec<Vec<usize>> {
    let mut dominated = vec![Vec::new(); points.len()];
    let mut dominators = vec![0; points.len()];
    for (place, &first) in among.iter().enumerate() {
        for &second in &among[..place] {
            let (winner, loser) = match dominance(points[first], points[second]) {
                Ordering::Less => (first, second),
                Ordering::Greater => (second, first),
                Ordering::Equal => continue,
            };
            dominated[winner].push(loser);
            dominators[loser] += 1;
        }
    }
    let mut fronts = Vec::new();
    let mut front: Vec<usize> = among.iter().copied().filter(|&point| dominators[point] == 0).collect();
    while !front.is_empty() {
        let mut next = Vec::new();
        for &loser in front.iter().flat_map(|&point| &dominated[point]) {
            dominators[loser] -= 1;
            if dominators[loser] == 0 {
                next.push(loser);
            }
        }
        fronts.push(std::mem::replace(&mut front, next));
    }
    fronts
}

/// Sorts a front by crowding distance, so that the points with the most room around them come first.
fn sort_by_crowding<T>(points: &[&[T]], front: &mut [usize], measure: &impl Fn(&T) -> f64) {
    let mut room = vec![0.0; points.len()];
    for (objective, _) in points[front[0]].iter().enumerate() {
        let value = |point: usize| measure(&points[point][objective]);
        let mut line = front.to_vec();
        line.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let first = line[0];
        let last = line[line.len() - 1];
        if value(first) < value(last) {
            let range = value(last) - value(first);
            for &[before, point, after] in line.array_windows() {
                room[point] += (value(after) - value(before)) / range;
            }
            room[first] = f64::INFINITY;
            room[last] = f64::INFINITY;
        }
    }
    front.sort_by(|&a, &b| room[b].total_cmp(&room[a]));
}

/// The indexes of all points in NSGA-II's order: by front, and then by crowding distance.
pub fn crowded_order<T: PartialOrd>(points: &[&[T]], measure: impl Fn(&T) -> f64) -> Vec<usize> {
    let mut fronts = fronts(points, &Vec::from_iter(0..points.len()));
    for front in &mut fronts {
        sort_by_crowding(points, front, &measure);
    }
    fronts.concat()
}

/// Keeps the items that `order` names, in that order.
pub fn keep_in_order<T>(items: &mut Vec<T>, order: &[usize]) {
    let mut slots: Vec<Option<T>> = items.drain(..).map(Some).collect();
    items.extend(order.iter().filter_map(|&index| slots[index].take()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_are_ordered_by_front_and_then_by_room() {
        let points: [&[f64]; 6] =
            [&[5.0, 5.0], &[1.0, 8.0], &[0.0, 9.0], &[4.0, 4.0], &[9.0, 0.0], &[6.0, 6.0]];
        assert_eq!(fronts(&points, &[0, 1, 2, 3, 4, 5]), [vec![1, 2, 3, 4], vec![0], vec![5]]);
        assert_eq!(crowded_order(&points, |value| *value), [2, 4, 3, 1, 0, 5]);
    }
}
