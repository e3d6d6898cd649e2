//! Every kernel under Oclgrind, which finds races, divergent barriers and accesses out of bounds.

use std::path::PathBuf;
use std::process::{Command, Output};

use wuscan::compute::{HostArray, Layout, SortOrder};

use crate::common::{BINARY, Folder};
use crate::host;
use crate::products::plain_matvec;
use crate::sort::plain_order;

/// The loader is opened at run time, so Oclgrind's preloading does not reach it.
fn runtime_library() -> PathBuf {
    let folders = ["/usr/lib/oclgrind", "/usr/lib64/oclgrind", "/usr/lib", "/usr/lib64", "/usr/local/lib"];
    let mut candidates = folders.iter().map(|folder| PathBuf::from(folder).join("liboclgrind-rt.so"));
    candidates.find(|path| path.exists()).expect("these tests need the package oclgrind")
}

/// Runs `wuscan compute` on the device that `limits` describes.
fn run(folder: &Folder, limits: [&str; 2], arguments: &str) -> Output {
    Command::new("oclgrind")
        .args(["--data-races", "--uniform-writes", "--check-api", "--log", "log"])
        .args(limits)
        .args([BINARY, "compute", "--stats", "-o", "out.npy"])
        .args(arguments.split(' '))
        .env("OPENCL_DYLIB_PATH", runtime_library())
        .current_dir(folder.root())
        .output()
        .expect("these tests need the package oclgrind")
}

/// Checks the result on a usual device and on one with small work-groups.
fn check(folder: &Folder, arguments: &str, expected: &HostArray) {
    for work_group in ["1024", "32"] {
        let output = run(folder, ["--max-wgsize", work_group], arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && said.contains("Oclgrind"), "{arguments}: {said}");
        // It exits with 0 whatever it finds.
        assert_eq!(std::fs::read_to_string(folder.path("log")).unwrap(), "", "{arguments}");
        assert_eq!(&folder.load("out.npy"), expected, "{arguments} with work-groups of {work_group}");
    }
}

fn numbers(len: usize) -> Vec<f32> {
    (0..len).map(|at| (at * 7919 % 13) as f32 + 1.0).collect()
}

#[test]
fn matmul_is_clean() {
    let folder = Folder::new();
    for [m, k, n] in [[5, 19, 7], [6, 20, 8]] {
        let (a, b) = (numbers(m * k), numbers(k * n));
        folder.save("a.npy", &HostArray::new(&a, &[m, k]).unwrap());
        folder.save("b.npy", &HostArray::new(&b, &[k, n]).unwrap());
        let c: Vec<f32> =
            (0..m * n).map(|at| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum()).collect();
        for kernel in ["tiled", "naive"] {
            check(
                &folder,
                &format!("matmul a.npy b.npy --kernel {kernel}"),
                &HostArray::new(&c, &[m, n]).unwrap(),
            );
        }
    }
}

#[test]
fn matvec_is_clean() {
    let folder = Folder::new();
    for (layout, name, shape, n) in [
        (Layout::Dense, "dense", &[5, 1000][..], 1000),
        (Layout::Dense, "dense", &[2, 16_385], 16_385),
        (Layout::Banded, "banded", &[260, 268], 268),
        (Layout::Banded, "banded", &[20, 101], 101),
        (Layout::Toeplitz, "toeplitz", &[270], 410),
    ] {
        let (a, x) = (numbers(shape.iter().product()), numbers(n));
        folder.save("a.npy", &HostArray::new(&a, shape).unwrap());
        folder.save("x.npy", &host(&x));
        check(
            &folder,
            &format!("matvec a.npy x.npy --layout {name}"),
            &host(&plain_matvec(layout, &a, shape[0], &x)),
        );
    }
}

#[test]
fn sorts_are_clean() {
    let folder = Folder::new();
    for (algorithm, len) in
        [("radix", 3400), ("bitonic", 2100), ("odd-even-merge", 2100), ("odd-even-transposition", 70)]
    {
        let keys: Vec<f32> = (0..len).map(|at| (at * 7919 % 1009) as f32 / 7.0 - 50.0).collect();
        let order = plain_order(&keys, SortOrder::Ascending);
        folder.save("keys.npy", &host(&keys));
        let sorted: Vec<f32> = order.iter().map(|&place| keys[place as usize]).collect();
        check(&folder, &format!("sort keys.npy --indices order.npy --algorithm {algorithm}"), &host(&sorted));
        assert_eq!(folder.load("order.npy"), host(&order));
    }
}

#[test]
fn elementwise_is_clean() {
    let folder = Folder::new();
    folder.save("a.npy", &HostArray::new(&(0..1027).collect::<Vec<i32>>(), &[79, 13]).unwrap());
    folder.save("b.npy", &host(&(1..=13).collect::<Vec<i32>>()));
    folder.save("c.npy", &host(&[5]));
    let expected: Vec<i32> = (0..1027).map(|a| a / (a % 13 + 1) + 5).collect();
    check(&folder, "eval a//b+c a=a.npy b=b.npy c=c.npy", &HostArray::new(&expected, &[79, 13]).unwrap());
}

#[test]
fn inputs_larger_than_the_device_go_through_in_pieces() {
    let (folder, tiny) = (Folder::new(), ["--global-mem-size", "65536"]);
    let (a, x) = (numbers(200 * 100), numbers(100));
    folder.save("a.npy", &HostArray::new(&a, &[200, 100]).unwrap());
    folder.save("x.npy", &host(&x));
    let refused = run(&folder, tiny, "matmul a.npy a.npy");
    assert!(String::from_utf8_lossy(&refused.stderr).contains("too little device memory"));
    assert!(refused.status.code() == Some(2) && !folder.path("out.npy").exists());

    assert!(run(&folder, tiny, "matvec a.npy x.npy").status.success());
    assert_eq!(folder.load("out.npy"), host(&plain_matvec(Layout::Dense, &a, 200, &x)));
    assert!(run(&folder, tiny, "map Add a.npy x.npy").status.success());
    let sums: Vec<f32> = a.iter().zip(x.iter().cycle()).map(|(a, x)| a + x).collect();
    assert_eq!(folder.load("out.npy"), HostArray::new(&sums, &[200, 100]).unwrap());
}
