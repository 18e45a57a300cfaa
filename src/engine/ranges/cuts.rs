//! Where one range of formulas ends and the next begins.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::error::Result;
use crate::store::Part;

/// About what a row takes in memory.
const ROW_BYTES: usize = 64;

/// A smaller range would spend too much of its time on being planned.
const ENOUGH_BYTES: usize = 4 << 20;

/// The rows of some formulas from one row group.
#[derive(Debug, Clone, Copy)]
struct Load {
    /// The last formula of the row group. A cut before it has the row group decoded twice.
    reach: i64,
    bytes: usize,
}

/// Ranges that hold all ids below `end`. A range holds more than `most_bytes` of `parts` only if one formula does.
pub(super) fn ranges<'a>(
    parts: impl Iterator<Item = &'a Part>,
    most_bytes: usize,
    end: i64,
) -> Result<Vec<Range<i64>>> {
    let mut loads = Vec::new();
    for part in parts {
        let (first, reach) = part.formulas().into_inner();
        let bytes = part.source_bytes().max(part.rows() * ROW_BYTES);
        if bytes <= most_bytes || first == reach {
            loads.push((first, Load { reach, bytes }));
            continue;
        }
        for (formula, rows) in part.formula_rows()? {
            loads.push((formula.0, Load { reach, bytes: bytes / part.rows() * rows.len() }));
        }
    }
    Ok(cut(loads, most_bytes, end))
}

/// `loads` come with their first formulas.
fn cut(loads: Vec<(i64, Load)>, most_bytes: usize, end: i64) -> Vec<Range<i64>> {
    let with =
        |sum: Load, load: Load| Load { reach: sum.reach.max(load.reach), bytes: sum.bytes + load.bytes };
    let mut by_first: BTreeMap<i64, Load> = BTreeMap::new();
    for (first, load) in loads {
        by_first.entry(first).and_modify(|sum| *sum = with(*sum, load)).or_insert(load);
    }
    let mut starts = vec![0];
    let mut open = Load { reach: 0, bytes: 0 };
    for (first, load) in by_first {
        let is_at_good_end = open.bytes >= ENOUGH_BYTES && first > open.reach;
        if is_at_good_end || (open.bytes > 0 && open.bytes + load.bytes > most_bytes) {
            starts.push(first);
            open = load;
        } else {
            open = with(open, load);
        }
    }
    starts.push(end);
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranges_of(groups: &[(i64, i64, usize)], most_mebibytes: usize) -> Vec<Range<i64>> {
        let load =
            |&(first, reach, mebibytes): &(i64, i64, usize)| (first, Load { reach, bytes: mebibytes << 20 });
        cut(groups.iter().map(load).collect(), most_mebibytes << 20, 100)
    }

    #[test]
    fn small_row_groups_share_a_range_and_large_ones_do_not() {
        assert_eq!(
            ranges_of(&[(3, 9, 2), (10, 19, 2), (20, 29, 9), (30, 39, 9)], 64),
            [0..20, 20..30, 30..100]
        );
    }

    #[test]
    fn a_row_group_is_cut_only_for_want_of_memory() {
        let of_two_tables = [(0, 9, 20), (4, 9, 20), (10, 19, 1)];
        assert_eq!(ranges_of(&of_two_tables, 64), [0..10, 10..100]);
        assert_eq!(ranges_of(&of_two_tables, 32), [0..4, 4..10, 10..100]);
    }
}
