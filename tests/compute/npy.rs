//! `.npy` files as NumPy writes them, whole and damaged.

use std::io::Cursor;

use wuscan::Input;
use wuscan::compute::HostArray;

use crate::{assert_fails, host};

fn file(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}   \n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

pub fn read(bytes: &[u8]) -> wuscan::Result<HostArray> {
    HostArray::read_npy(Input::reader("x.npy", Cursor::new(bytes.to_vec())))
}

pub fn bytes_of(array: &HostArray) -> Vec<u8> {
    let mut bytes = Vec::new();
    array.write_npy(&mut bytes).unwrap();
    bytes
}

#[test]
fn what_is_written_reads_back() {
    let shaped = |data: &[i64], shape: &[usize]| HostArray::new(data, shape).unwrap();
    let arrays = [host(&[true, false]), host(&[7u8]), host(&[1.5f32]), host(&[f64::NAN]), host(&[u32::MAX])];
    for array in
        arrays.into_iter().chain([shaped(&[-1], &[]), shaped(&[], &[3, 0]), shaped(&[1, 2], &[1, 2, 1])])
    {
        assert_eq!(read(&bytes_of(&array)).unwrap(), array);
    }
}

#[test]
fn fortran_order_and_big_endian_read_like_plain_files() {
    let shape = [19, 2, 3, 5];
    let in_c_order = |at: i32| ((at % 19 * 2 + at / 19 % 2) * 3 + at / 38 % 3) * 5 + at / 114;
    let data: Vec<u8> = (0..570).flat_map(|at| in_c_order(at).to_be_bytes()).collect();
    let expected = HostArray::new(&(0..570).collect::<Vec<i32>>(), &shape).unwrap();
    assert_eq!(read(&file("'>i4'", "True", "(19, 2, 3, 5)", &data)).unwrap(), expected);
    assert_eq!(read(&file("'>f8'", "False", "(1,)", &2.5f64.to_be_bytes())).unwrap(), host(&[2.5f64]));
    assert_eq!(read(&file("'<f4'", "True", "(0, 4)", &[])).unwrap().shape(), [0, 4]);
}

#[test]
fn other_writers_habits_are_accepted() {
    assert_eq!(read(&file("'|b1'", "False", "(2L,)", &[0, 255])).unwrap(), host(&[false, true]));
    let old = file("'|u1'", "False", "(1,)", &[9]);
    let version_2 = [b"\x93NUMPY\x02\x00", &old[8..10], &[0, 0], &old[10..]].concat();
    assert_eq!(read(&version_2).unwrap(), host(&[9u8]));
}

#[test]
fn every_cut_is_reported() {
    let whole = bytes_of(&host(&[1f32, 2.0, 3.0]));
    for cut in 1..whole.len() {
        assert_fails(read(&whole[..cut]), "cut off");
    }
    assert_fails(
        read(&file("'<f8'", "False", "(1000000000000,)", &[0; 8])),
        "needs 8000000000000 bytes of data, found 8",
    );
}

#[test]
fn what_is_not_an_array_of_numbers_is_explained() {
    assert_fails(read(b""), "x.npy: empty");
    assert_fails(read(&bytes_of(&host(&[1])).repeat(2)), "more data follows the array of int32 (1,)");
    assert_fails(read(b"1,2,3\n"), "not a .npy file");
    assert_fails(read(b"PK\x03\x04"), ".npz archive");
    assert_fails(read(b"\x93NUMPY\x02\x00\xff\xff\xff\xff"), "longer than");
    assert_fails(read(&file("'<f2'", "False", "(0,)", &[])), "the type <f2 is not supported");
    assert_fails(read(&file("'|O'", "False", "(0,)", &[])), "is not supported");
    assert_fails(read(&file("[('a', '<f4')]", "False", "(0,)", &[])), "structured arrays");
    assert_fails(read(&file("'<f4'", "False", "(4294967296, 4294967296, 0)", &[])), "is impossible");
    assert_fails(read(&file("'<f4'", "False", "(-1,)", &[])), "is impossible");
    assert_fails(read(&file("'<f4'", "Maybe", "(1,)", &[])), "header is malformed");
}

#[test]
fn a_damaged_header_never_panics() {
    let (whole, mut rng) = (file("'<i4'", "True", "(2, 3)", &[0; 24]), fastrand::Rng::with_seed(10));
    for _ in 0..2000 {
        let mut damaged = whole.clone();
        damaged[rng.usize(..whole.len() - 24)] = rng.u8(..128);
        if let Ok(array) = read(&damaged) {
            assert_eq!(array.shape().iter().product::<usize>(), 6);
        }
    }
}
