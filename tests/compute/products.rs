//! Matrix products. Entries are small whole numbers, so any order of adding gives the exact answer.

use fastrand::Rng;
use wuscan::compute::{Element, HostArray, Layout, MatmulKernel};

use crate::{assert_fails, compute, host, lengths, vector};

const LAYOUTS: [Layout; 3] = [Layout::Dense, Layout::Banded, Layout::Toeplitz];

fn whole_numbers(rng: &mut Rng, len: usize) -> Vec<f32> {
    (0..len).map(|_| f32::from(rng.i8(-4..=4))).collect()
}

fn widen<T: From<f32>>(values: &[f32]) -> Vec<T> {
    values.iter().map(|&value| value.into()).collect()
}

fn check_matmul<T: Element + From<f32> + PartialEq>(shapes: &[[usize; 3]]) {
    let (compute, mut rng) = (compute(), Rng::with_seed(1));
    for &[m, k, n] in shapes {
        let (a, b) = (whole_numbers(&mut rng, m * k), whole_numbers(&mut rng, k * n));
        let cell = |at: usize| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum();
        let expected: Vec<T> = widen(&(0..m * n).map(cell).collect::<Vec<f32>>());
        let a = compute.array(&widen::<T>(&a), &[m, k]).unwrap();
        let b = compute.array(&widen::<T>(&b), &[k, n]).unwrap();
        for kernel in [MatmulKernel::Tiled, MatmulKernel::Naive] {
            let c = compute.matmul(&a, &b, kernel).unwrap();
            assert_eq!(c.shape(), [m, n]);
            assert!(c.to_vec::<T>().unwrap() == expected, "{kernel:?} {} {m}x{k}x{n}", T::DTYPE);
        }
    }
}

#[test]
fn matmul_matches_the_loop() {
    let (sides, mut rng) = (lengths(7), Rng::with_seed(2));
    let mut shapes = vec![[0, 3, 2], [2, 0, 3], [3, 2, 0], [1, 1, 1], [257, 20, 260], [130, 257, 131]];
    shapes.extend((0..30).map(|_| [(); 3].map(|()| sides[rng.usize(..sides.len())])));
    check_matmul::<f32>(&shapes);
    check_matmul::<f64>(&shapes[..12]);
}

#[test]
fn both_matmul_kernels_round_alike() {
    let (compute, mut rng) = (compute(), Rng::with_seed(3));
    let a = compute.array(&(0..70 * 70).map(|_| rng.f32() - 0.5).collect::<Vec<_>>(), &[70, 70]).unwrap();
    let product = |kernel| compute.matmul(&a, &a, kernel).unwrap().download().unwrap();
    assert_eq!(product(MatmulKernel::Tiled), product(MatmulKernel::Naive));
}

/// The stored shape for `size` rows (dense) or diagonals, and a vector of length `n`.
fn stored_shape(layout: Layout, size: usize, n: usize) -> Vec<usize> {
    if layout == Layout::Toeplitz { vec![size] } else { vec![size, n] }
}

pub fn plain_matvec(layout: Layout, a: &[f32], size: usize, x: &[f32]) -> Vec<f32> {
    let n = x.len();
    let diagonals = |i: usize| 0..size.min(n - i);
    match layout {
        Layout::Dense => (0..size).map(|i| (0..n).map(|j| a[i * n + j] * x[j]).sum()).collect(),
        Layout::Banded => (0..n).map(|i| diagonals(i).map(|j| a[j * n + i] * x[i + j]).sum()).collect(),
        _ => (0..n).map(|i| diagonals(i).map(|j| a[j] * x[i + j]).sum()).collect(),
    }
}

fn check_matvec<T: Element + From<f32> + PartialEq>(layout: Layout, cases: &[(usize, usize)]) {
    let (compute, mut rng) = (compute(), Rng::with_seed(4));
    for &(size, n) in cases {
        let shape = stored_shape(layout, size, n);
        let (a, x) = (whole_numbers(&mut rng, shape.iter().product()), whole_numbers(&mut rng, n));
        let expected: Vec<T> = widen(&plain_matvec(layout, &a, size, &x));
        let (a, x) = (HostArray::new(&widen::<T>(&a), &shape).unwrap(), host(&widen::<T>(&x)));
        let whole =
            compute.matvec(&compute.upload(&a).unwrap(), &compute.upload(&x).unwrap(), layout).unwrap();
        assert!(whole.to_vec::<T>().unwrap() == expected, "{layout:?} {} {size} by {n}", T::DTYPE);
        assert!(compute.matvec_host(&a, &x, layout).unwrap().to_vec::<T>().unwrap() == expected);
    }
}

#[test]
fn matvec_matches_the_loop() {
    let (sides, mut rng) = (lengths(10), Rng::with_seed(5));
    let mut cases = vec![(0, 0), (0, 5), (5, 0), (1, 1), (9, 4), (3, 40_000), (2, 32_769), (1025, 1024)];
    cases.extend(sides.iter().map(|&n| (sides[rng.usize(..sides.len())], n)));
    for layout in LAYOUTS {
        check_matvec::<f32>(layout, &cases);
        check_matvec::<f64>(layout, &cases[..14]);
    }
    check_matvec::<f32>(Layout::Toeplitz, &[(4096, 6145), (4097, 7000), (9000, 8193)]);
}

#[test]
fn matvec_in_pieces_gives_the_same_bits() {
    let mut rng = Rng::with_seed(6);
    let cases = [
        (Layout::Dense, 5, 40_000),
        (Layout::Dense, 3, 33_001),
        (Layout::Dense, 300, 50),
        (Layout::Banded, 700, 601),
        (Layout::Banded, 3, 5000),
        (Layout::Toeplitz, 9000, 10_001),
    ];
    for (layout, size, n) in cases {
        let mut random = |shape: &[usize]| {
            let values: Vec<f32> = (0..shape.iter().product()).map(|_| rng.f32() - 0.5).collect();
            HostArray::new(&values, shape).unwrap()
        };
        let (a, x) = (random(&stored_shape(layout, size, n)), random(&[n]));
        let whole = compute().matvec_host(&a, &x, layout).unwrap();
        for bytes in [5000, 20_000, 400_000] {
            let pieces = compute().with_chunk_size(bytes).matvec_host(&a, &x, layout).unwrap();
            assert_eq!(pieces, whole, "{layout:?} {size} by {n} in pieces of {bytes}");
        }
    }
}

#[test]
fn terms_past_the_end_are_left_out_even_when_not_finite() {
    let (compute, n) = (compute(), 100);
    let ones = vector(&compute, &vec![1f32; n]);
    let padded: Vec<f32> = (0..40 * n).map(|at| if at / n + at % n < n { 1.0 } else { f32::NAN }).collect();
    let y = compute.matvec(&compute.array(&padded, &[40, n]).unwrap(), &ones, Layout::Banded).unwrap();
    assert_eq!(y.to_vec::<f32>().unwrap(), (0..n).map(|i| (n - i).min(40) as f32).collect::<Vec<_>>());

    let mut taps = vec![1f32; 32];
    taps[31] = f32::INFINITY;
    let y = compute.matvec(&vector(&compute, &taps), &ones, Layout::Toeplitz).unwrap();
    let expected: Vec<f32> =
        (0..n).map(|i| if n - i > 31 { f32::INFINITY } else { (n - i) as f32 }).collect();
    assert_eq!(y.to_vec::<f32>().unwrap(), expected);
}

#[test]
fn an_integer_vector_takes_the_matrix_type() {
    let y = compute().matvec_host(&host(&[0.5f64, 0.25]), &host(&[4i32, 8, -4]), Layout::Toeplitz).unwrap();
    assert_eq!(y, host(&[4f64, 3.0, -2.0]));
}

#[test]
fn misfits_are_refused() {
    let compute = compute();
    let (wide, ints) =
        (compute.array(&[0f32; 6], &[2, 3]).unwrap(), compute.array(&[0; 9], &[3, 3]).unwrap());
    let tiled = MatmulKernel::Tiled;
    assert_fails(compute.matmul(&wide, &wide, tiled), "float32 (2, 3) by float32 (2, 3): the shapes must be");
    assert_fails(compute.matmul(&wide, &ints, tiled), "both must be float32");
    assert_fails(compute.matmul(&ints, &ints, tiled), "both must be float32");
    for layout in LAYOUTS {
        assert_fails(compute.matvec(&wide, &vector(&compute, &[0f32; 2]), layout), "layout needs shapes");
    }
    assert_fails(compute.matvec(&wide, &vector(&compute, &[0f64; 3]), Layout::Dense), "the matrix's type");
    assert_fails(compute.matvec(&ints, &vector(&compute, &[0; 3]), Layout::Dense), "must be float32 or");
    assert_fails(crate::compute().matmul(&wide, &wide, tiled), "another `Compute`");
    assert_fails(compute.array(&[1, 2, 3], &[2, 2]), "3 elements do not fit the shape (2, 2)");
    assert_fails(wide.to_vec::<i32>(), "holds float32, not int32");
}

#[test]
fn a_result_larger_than_the_device_is_refused() {
    let (compute, n) = (compute(), 1 << 20);
    let [column, row] = [[n, 1], [1, n]].map(|shape| compute.array(&vec![1f32; n], &shape).unwrap());
    assert_fails(compute.matmul(&column, &row, MatmulKernel::Tiled), "too little device memory");
}
