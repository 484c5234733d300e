use super::{Shape, Workshop};
use crate::Row;
pub fn array(_: Shape, _: std::ops::Range<usize>, _: &mut Workshop) -> Option<Vec<Row>> { None }
