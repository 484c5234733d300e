//! Ranking by several objectives, each of which is better when less (Deb et al., 2002).

use std::cmp::Ordering;

/// Less if the first dominates the second, and greater if the second dominates the first.
fn dominance<T: PartialOrd>(first: &[T], second: &[T]) -> Ordering {
    let (mut wins, mut loses) = (false, false);
    for (own, other) in first.iter().zip(second) {
        (wins, loses) = (wins || own < other, loses || own > other);
        if wins && loses {
            break;
        }
    }
    loses.cmp(&wins)
}

/// Sorts some of the `points`, known by their indexes, into fronts. Only earlier fronts dominate a point.
pub fn fronts<T: PartialOrd>(points: &[&[T]], among: &[usize]) -> Vec<Vec<usize>> {
    let (mut dominated, mut dominators) = (vec![Vec::new(); points.len()], vec![0; points.len()]);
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
        let beaten = front.iter().flat_map(|&point| &dominated[point]).copied();
        let next = beaten
            .filter(|&loser| {
                dominators[loser] -= 1;
                dominators[loser] == 0
            })
            .collect();
        fronts.push(std::mem::replace(&mut front, next));
    }
    fronts
}

/// Puts the points with most room around them first.
fn sort_by_crowding<T>(points: &[&[T]], front: &mut [usize], measure: &impl Fn(&T) -> f64) {
    let mut room = vec![0.0; points.len()];
    for (objective, _) in points[front[0]].iter().enumerate() {
        let mut line: Vec<_> =
            front.iter().map(|&point| (measure(&points[point][objective]), point)).collect();
        line.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ((least, first), (most, last)) = (line[0], line[line.len() - 1]);
        if least < most {
            line.windows(3).for_each(|three| room[three[1].1] += (three[2].0 - three[0].0) / (most - least));
            (room[first], room[last]) = (f64::INFINITY, f64::INFINITY);
        }
    }
    front.sort_by(|&a, &b| room[b].total_cmp(&room[a]));
}

/// The indexes of all points in NSGA-II's order: by front, and then by crowding distance.
pub fn crowded_order<T: PartialOrd>(points: &[&[T]], measure: impl Fn(&T) -> f64) -> Vec<usize> {
    let mut fronts = fronts(points, &Vec::from_iter(0..points.len()));
    fronts.iter_mut().for_each(|front| sort_by_crowding(points, front, &measure));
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
