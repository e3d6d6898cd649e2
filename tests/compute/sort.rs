//! Every algorithm against the standard library's stable sort.

use fastrand::Rng;
use wuscan::compute::{Element, SortAlgorithm, SortOrder};

use crate::{assert_fails, compute, host, lengths, vector};

use SortAlgorithm::{Auto, Bitonic, OddEvenMerge, OddEvenTransposition, Radix};
use SortOrder::{Ascending, Descending};

pub fn plain_order<T: PartialOrd>(keys: &[T], order: SortOrder) -> Vec<i64> {
    let is_nan = |key: &T| key.partial_cmp(key).is_none();
    let compare = |a: &T, b: &T| match a.partial_cmp(b) {
        Some(ordering) if order == Descending => ordering.reverse(),
        Some(ordering) => ordering,
        None => is_nan(a).cmp(&is_nan(b)),
    };
    let mut places: Vec<i64> = (0..keys.len() as i64).collect();
    places.sort_by(|&a, &b| compare(&keys[a as usize], &keys[b as usize]));
    places
}

/// Half of the keys come from `common`, so there are many ties.
fn check<T: Element + PartialOrd>(lengths: &[usize], common: &[T], any: fn(u64) -> T) {
    let (compute, mut rng) = (compute(), Rng::with_seed(7));
    for (case, &len) in lengths.iter().enumerate() {
        let keys: Vec<T> = (0..len)
            .map(|_| if rng.bool() { common[rng.usize(..common.len())] } else { any(rng.u64(..)) })
            .collect();
        let order = [Ascending, Descending][case % 2];
        let places = plain_order(&keys, order);
        let expected = host(&places.iter().map(|&place| keys[place as usize]).collect::<Vec<T>>());
        let keys = vector(&compute, &keys);
        for algorithm in [Auto, Radix, Bitonic, OddEvenMerge, OddEvenTransposition] {
            if algorithm == OddEvenTransposition && len > 5000 {
                continue;
            }
            let what = format!("{algorithm:?} {order:?} of {len} {}", T::DTYPE);
            let (sorted, indices) = compute.sort_with_indices(&keys, order, algorithm).unwrap();
            assert!(indices.to_vec::<i64>().unwrap() == places, "{what}");
            assert_eq!(sorted.download().unwrap(), expected, "{what}");
            assert_eq!(
                compute.sort(&keys, order, algorithm).unwrap().download().unwrap(),
                expected,
                "{what}"
            );
        }
    }
}

const FEW_LENGTHS: [usize; 5] = [1, 33, 2049, 4097, 9001];

#[test]
fn floats_sort_with_nan_last_and_zeros_equal() {
    let common = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN];
    check(&lengths(14), &common.map(|key| key as f32), |bits| f32::from_bits(bits as u32));
    check(&FEW_LENGTHS, &common, f64::from_bits);
}

#[test]
fn integers_sort_over_their_whole_range() {
    check(&FEW_LENGTHS, &[0, -1, i32::MIN, i32::MAX], |bits| bits as i32);
    check(&FEW_LENGTHS, &[0, -1, i64::MIN, i64::MAX], |bits| bits as i64);
    check(&FEW_LENGTHS, &[0, 1 << 31, u32::MAX], |bits| bits as u32);
    check(&FEW_LENGTHS, &[0, 1 << 63, u64::MAX], |bits| bits);
}

#[test]
fn reversed_keys_travel_the_whole_way() {
    let (compute, len) = (compute(), 4500);
    let keys = vector(&compute, &(0..len).rev().collect::<Vec<i32>>());
    for algorithm in [Radix, Bitonic, OddEvenMerge, OddEvenTransposition] {
        let (sorted, _) = compute.sort_with_indices(&keys, Ascending, algorithm).unwrap();
        assert!(sorted.to_vec::<i32>().unwrap().into_iter().eq(0..len), "{algorithm:?}");
    }
}

#[test]
fn radix_scans_more_tiles_than_a_work_group_covers_at_once() {
    let (compute, len) = (compute(), (1u64 << 21) + 5000);
    let keys: Vec<u64> = (0..len).map(|place| place * 1_000_003 % len).collect();
    let (sorted, _) = compute.sort_with_indices(&vector(&compute, &keys), Ascending, Radix).unwrap();
    assert!(sorted.to_vec::<u64>().unwrap().into_iter().eq(0..len));
}

#[test]
fn what_cannot_be_sorted_is_refused() {
    let compute = compute();
    let long = vector(&compute, &vec![0; (1 << 17) + 1]);
    assert_fails(compute.sort(&long, Ascending, OddEvenTransposition), "at most 131072 keys");
    assert_fails(compute.sort(&compute.array(&[0; 4], &[2, 2]).unwrap(), Ascending, Auto), "one axis");
    assert_fails(compute.sort(&vector(&compute, &[true]), Ascending, Auto), "32- or 64-bit");
}
