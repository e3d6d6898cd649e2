//! The command as a user runs it.

use std::io::Write;

use wuscan::compute::HostArray;

use crate::common::{Folder, Run};
use crate::host;
use crate::npy::bytes_of;

#[test]
fn each_operation_writes_its_result() {
    let folder = Folder::new();
    folder.save("a.npy", &HostArray::new(&[1f32, 2.0, 3.0, 4.0], &[2, 2]).unwrap());
    folder.save("x.npy", &host(&[1f32, 10.0]));
    for (arguments, expected, shape) in [
        ("matmul a.npy a.npy", &[7f32, 10.0, 15.0, 22.0][..], &[2, 2][..]),
        ("matvec a.npy x.npy", &[21.0, 43.0], &[2]),
        ("matvec a.npy x.npy --layout banded", &[31.0, 20.0], &[2]),
        ("matvec x.npy x.npy --layout toeplitz", &[101.0, 10.0], &[2]),
        ("sort x.npy --descending --indices order.npy", &[10.0, 1.0], &[2]),
        ("map Sub a.npy x.npy --chunk-size 4", &[0.0, -8.0, 2.0, -6.0], &[2, 2]),
        ("eval -x*2 x=x.npy", &[-2.0, -20.0], &[2]),
    ] {
        assert_eq!(folder.run(&format!("compute {arguments} -o out.npy")).ok(), "");
        assert_eq!(folder.load("out.npy"), HostArray::new(expected, shape).unwrap(), "{arguments}");
    }
    assert_eq!(folder.load("order.npy"), host(&[1i64, 0]));
}

#[test]
fn arrays_go_through_pipes_and_may_be_compressed() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&bytes_of(&host(&[1, -2]))).unwrap();
    let (folder, compressed) = (Folder::new(), gzip.finish().unwrap());
    folder.write("x.gz", &compressed);
    folder.shell("cat x.gz | wuscan compute map Mul - - | wuscan compute eval a+1 a=- -o - > out.npy").ok();
    assert_eq!(folder.load("out.npy"), host(&[2, 5]));
    let cut = folder.pipe(&compressed[..compressed.len() - 4], "compute map Abs -");
    assert_eq!(cut.failed_with(&["standard input: "]), "");
}

#[test]
fn the_list_names_every_operator_with_its_types() {
    let list = Folder::new().run("compute map --list").ok();
    assert_eq!(list.lines().count(), 81);
    assert!(list.lines().any(|line| line.split_whitespace().eq(["Zeta", "x", "y", "float32", "float64"])));
}

#[test]
fn bad_input_is_named_and_leaves_no_file() {
    let folder = Folder::new();
    folder.save("f.npy", &host(&[1f32, 2.0]));
    folder.save("i.npy", &host(&[1, 0]));
    std::fs::write(folder.path("cut.npy"), bytes_of(&host(&[1f32, 2.0])).split_last().unwrap().1).unwrap();
    for (arguments, words) in [
        ("matmul f.npy f.npy", "f.npy, f.npy: cannot multiply float32 (2,) by float32 (2,)"),
        ("map Add f.npy i.npy", "f.npy, i.npy: Add needs operands of one type"),
        ("map Div i.npy i.npy", "integer division by zero at element 1"),
        ("map Sigmod f.npy", "the nearest is `Sigmoid`"),
        ("map Abs cut.npy", "cut.npy: cut off"),
        ("map Abs missing.npy", "missing.npy"),
        ("map Abs f.npy --device 99", "there is no device 99"),
        ("eval a+b a=f.npy", "no array has the name `b`"),
        ("eval a f.npy", "expected NAME=FILE"),
        ("eval a a=f.npy a=i.npy", "two arrays have the name `a`"),
        ("eval a+ a=f.npy", "column 3"),
        ("sort f.npy --indices nowhere/order.npy", "nowhere/order.npy"),
        ("sort f.npy --indices f.npy", "f.npy is one of the inputs"),
        ("sort f.npy --indices ./out.npy", "both name"),
    ] {
        folder.run(&format!("compute {arguments} -o out.npy")).failed_with(&[words]);
        assert_eq!(folder.names(), ["cut.npy", "f.npy", "i.npy"], "{arguments}");
    }
}

#[test]
fn without_a_device_it_says_how_to_get_one() {
    let folder = Folder::new();
    folder.save("x.npy", &host(&[1f32]));
    let mut command = folder.command("compute map Abs x.npy -o out.npy");
    command.env("OCL_ICD_VENDORS", folder.root()).env_remove("OCL_ICD_FILENAMES");
    Run::of(&mut command, b"").failed_with(&["pocl-opencl-icd"]);
    assert_eq!(folder.names(), ["x.npy"]);
}
