//! Times the compute kernels on data that is already on the device.
//!
//! `cargo bench --bench compute -- [--small] [matmul] [matvec] [sort] [elementwise] [hits]` prints a row
//! for each case: its name, its size, seconds, and seconds in a serial CPU loop where there is one.
//! `against_torch.py` puts PyTorch's times beside them.

// The scanner's own host sort. Its unit tests are compiled here too, but never run.
#[allow(unused_imports)]
#[path = "../../src/hit.rs"]
mod hit;
mod hits;
mod serial;

use std::time::Instant;

use wuscan::Result;
use wuscan::compute::{
    Array, Compute, DType, Expression, Layout, MatmulKernel, Operator, SortAlgorithm, SortOrder,
};

struct Bench {
    compute: Compute,
    /// Sizes that a CPU device finishes in seconds.
    small: bool,
}

impl Bench {
    /// Seconds for one call: the median of five batches of about 2 ms, each ending in a wait for the device.
    fn time<T>(&self, call: impl Fn(&Compute) -> Result<T>) -> Result<f64> {
        let batch = |calls: u32| {
            let started = Instant::now();
            for _ in 0..calls {
                call(&self.compute)?;
            }
            self.compute.finish()?;
            Ok(started.elapsed().as_secs_f64() / f64::from(calls))
        };
        batch(1)?;
        let calls = (2e-3 / batch(1)?).ceil() as u32;
        let mut times = (0..5).map(|_| batch(calls)).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[2])
    }

    fn size(&self, full: usize, small: usize) -> usize {
        if self.small { small } else { full }
    }

    fn random(&self, shape: &[usize]) -> Result<Array> {
        self.compute.array(&random_floats(shape.iter().product()), shape)
    }

    fn eval(&self, text: &str, arrays: &[(&str, &Array)]) -> Result<Array> {
        self.compute.eval(&Expression::parse(text)?, arrays)
    }

    fn matmul(&self) -> Result<()> {
        let n = self.size(4096, 256);
        let (a, b) = (self.random(&[n, n])?, self.random(&[n, n])?);
        let serial = Some(serial::matmul(n));
        report("matmul", n, self.time(|c| c.matmul(&a, &b, MatmulKernel::Tiled))?, serial);
        report("matmul-naive", n, self.time(|c| c.matmul(&a, &b, MatmulKernel::Naive))?, serial);
        let (a, b) = (self.eval("float64(a)", &[("a", &a)])?, self.eval("float64(a)", &[("a", &b)])?);
        report("matmul-float64", n, self.time(|c| c.matmul(&a, &b, MatmulKernel::Tiled))?, None);
        Ok(())
    }

    fn matvec(&self) -> Result<()> {
        let n = self.size(16_384, 1024);
        let x = self.random(&[n])?;
        let a = self.eval("column * x", &[("column", &self.random(&[n, 1])?), ("x", &x)])?;
        report("dense", n, self.time(|c| c.matvec(&a, &x, Layout::Dense))?, Some(serial::dense(n)));
        report("banded", n, self.time(|c| c.matvec(&a, &x, Layout::Banded))?, Some(serial::banded(n)));
        let n = self.size(262_144, 8192);
        let (taps, x) = (self.random(&[n / 2])?, self.random(&[n])?);
        report(
            "toeplitz",
            n,
            self.time(|c| c.matvec(&taps, &x, Layout::Toeplitz))?,
            Some(serial::toeplitz(n)),
        );
        Ok(())
    }

    fn sort(&self) -> Result<()> {
        let (long, short) = (self.size(1 << 24, 1 << 16), self.size(1 << 17, 1 << 12));
        let (long_serial, short_serial) = (serial::sort(long), serial::sort(short));
        for (name, algorithm, n, serial) in [
            ("radix", SortAlgorithm::Radix, long, long_serial),
            ("bitonic", SortAlgorithm::Bitonic, long, long_serial),
            ("odd-even-merge", SortAlgorithm::OddEvenMerge, long, long_serial),
            ("odd-even-transposition", SortAlgorithm::OddEvenTransposition, short, short_serial),
        ] {
            let keys = self.random(&[n])?;
            let seconds = self.time(|c| c.sort_with_indices(&keys, SortOrder::Ascending, algorithm))?;
            report(&format!("sort-{name}"), n, seconds, Some(serial));
        }
        Ok(())
    }

    fn elementwise(&self) -> Result<()> {
        for n in (10..=self.size(26, 12)).step_by(2).map(|power| 1 << power) {
            let (x, y) = (self.random(&[n])?, self.random(&[n])?);
            // A few operators are defined only above 1, or for whole numbers.
            let (above_one, whole) =
                (self.eval("x + 1.5", &[("x", &x)])?, self.eval("x * 0 + 2", &[("x", &x)])?);
            for operator in Operator::all().iter().filter(|op| op.result_type(DType::Float32).is_some()) {
                let first = match operator.name() {
                    "Acosh" | "Zeta" => &above_one,
                    "Polygamma" => &whole,
                    _ => &x,
                };
                let operands = &[first, &y][..operator.arity()];
                report(
                    &format!("map-{}", operator.name()),
                    n,
                    self.time(|c| c.map(operator, operands))?,
                    None,
                );
            }
            let fused = Expression::parse("sigmoid(a * b + 1)")?;
            report("eval", n, self.time(|c| c.eval(&fused, &[("a", &x), ("b", &y)]))?, None);
        }
        Ok(())
    }
}

/// Uniform in [0, 1).
fn random_floats(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::new();
    (0..len).map(|_| rng.f32()).collect()
}

fn report(name: &str, size: usize, seconds: f64, serial: Option<f64>) {
    println!(
        "{name}\t{size}\t{seconds:.4e}\t{}",
        serial.map(|seconds| format!("{seconds:.4e}")).unwrap_or_default()
    );
}

fn main() -> Result<()> {
    let (flags, sections): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|arg| arg.starts_with('-'));
    let bench = Bench { compute: Compute::new()?, small: flags.iter().any(|flag| flag == "--small") };
    println!("# {}, {}", bench.compute.device(), bench.compute.device().driver);
    let wanted = |name: &str| sections.is_empty() || sections.iter().any(|section| section == name);
    let all = [
        ("matmul", Bench::matmul as fn(&Bench) -> Result<()>),
        ("matvec", Bench::matvec),
        ("sort", Bench::sort),
        ("elementwise", Bench::elementwise),
        ("hits", hits::run),
    ];
    all.into_iter().filter(|section| wanted(section.0)).try_for_each(|section| section.1(&bench))
}
