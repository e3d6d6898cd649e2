//! Operators against plain Rust, and broadcasting against index arithmetic.

use fastrand::Rng;
use wuscan::compute::{DType, Element, HostArray, Operator};

use crate::{assert_fails, compute, eval, host, lengths, special, vector};

fn map(name: &str, operands: &[&HostArray]) -> wuscan::Result<HostArray> {
    compute().map_host(Operator::named(name)?, operands)
}

/// `None` for the special functions, which have a table of their own.
fn plain_float(name: &str, x: f64, y: f64) -> Option<f64> {
    let unless = |zero: f64, value: f64| if zero == 0.0 { 0.0 } else { value };
    let either_nan = x.is_nan() || y.is_nan();
    Some(match name {
        "Abs" => x.abs(),
        "Acos" => x.acos(),
        "Acosh" => x.acosh(),
        "Add" => x + y,
        "Asin" => x.asin(),
        "Asinh" => x.asinh(),
        "Atan" => x.atan(),
        "Atan2" => x.atan2(y),
        "Atanh" => x.atanh(),
        "Ceil" => x.ceil(),
        "Cos" => x.cos(),
        "Cosh" => x.cosh(),
        "Div" => x / y,
        "DivNoNan" => unless(y, x / y),
        "Elu" if x < 0.0 => x.exp_m1(),
        "Elu" => x,
        "Equal" => (x == y).into(),
        "Exp" => x.exp(),
        "Expm1" => x.exp_m1(),
        "Floor" => x.floor(),
        "FloorDiv" => (x / y).floor(),
        "FloorMod" if x % y != 0.0 && (x < 0.0) != (y < 0.0) => x % y + y,
        "FloorMod" | "TruncateMod" => x % y,
        "Greater" => (x > y).into(),
        "GreaterEqual" => (x >= y).into(),
        "IsFinite" => x.is_finite().into(),
        "IsInf" => x.is_infinite().into(),
        "IsNan" => x.is_nan().into(),
        "Less" => (x < y).into(),
        "LessEqual" => (x <= y).into(),
        "Log" => x.ln(),
        "Log1p" => x.ln_1p(),
        "Maximum" | "Minimum" if either_nan => f64::NAN,
        "Maximum" => x.max(y),
        "Minimum" => x.min(y),
        "Mul" => x * y,
        "MulNoNan" => unless(y, x * y),
        "Neg" => -x,
        "NotEqual" => (x != y).into(),
        "Pow" => x.powf(y),
        "Reciprocal" => x.recip(),
        "Relu" => x.clamp(0.0, f64::INFINITY),
        "Relu6" => x.clamp(0.0, 6.0),
        "Rint" | "Round" => x.round_ties_even(),
        "Rsqrt" => x.sqrt().recip(),
        "Selu" => 1.050_700_987_355_480_5 * if x < 0.0 { 1.673_263_242_354_377_2 * x.exp_m1() } else { x },
        "Sigmoid" => 0.5 + 0.5 * (x / 2.0).tanh(),
        "Sign" => unless(x, x.signum()),
        "Sin" => x.sin(),
        "Sinh" => x.sinh(),
        "Softplus" => x.exp().ln_1p(),
        "Softsign" => x / (1.0 + x.abs()),
        "Sqrt" => x.sqrt(),
        "Square" => x * x,
        "SquaredDifference" => (x - y).powi(2),
        "Sub" => x - y,
        "Tan" => x.tan(),
        "Tanh" => x.tanh(),
        "TruncateDiv" => (x / y).trunc(),
        "Xdivy" => unless(x, x / y),
        "Xlog1py" => unless(x, x * y.ln_1p()),
        "Xlogy" => unless(x, x * y.ln()),
        _ => return None,
    })
}

/// The exact result, before it wraps to `bits` bits.
fn plain_integer(name: &str, x: i128, y: i128, bits: u32) -> i128 {
    let floor_div = || x / y - i128::from(x % y != 0 && (x < 0) != (y < 0));
    let shift = y.clamp(0, i128::from(bits) - 1);
    match name {
        "Abs" => x.abs(),
        "Add" => x + y,
        "BitwiseAnd" => x & y,
        "BitwiseOr" => x | y,
        "BitwiseXor" => x ^ y,
        "Div" | "TruncateDiv" => x / y,
        "Equal" => (x == y).into(),
        "FloorDiv" => floor_div(),
        "FloorMod" => x - floor_div() * y,
        "Greater" => (x > y).into(),
        "GreaterEqual" => (x >= y).into(),
        "Invert" => !x,
        "LeftShift" => x << shift,
        "Less" => (x < y).into(),
        "LessEqual" => (x <= y).into(),
        "Maximum" => x.max(y),
        "Minimum" => x.min(y),
        "Mul" => x.wrapping_mul(y),
        "Neg" => -x,
        "NotEqual" => (x != y).into(),
        "PopulationCount" => (x << (128 - bits)).count_ones().into(),
        "Pow" => x.wrapping_pow((y & 63) as u32),
        "Relu" => x.max(0),
        "Relu6" => x.clamp(0, 6),
        "RightShift" => x >> shift,
        "Round" => x,
        "Sign" => x.signum(),
        "Square" => x.wrapping_mul(x),
        "SquaredDifference" => (x - y).wrapping_mul(x - y),
        "Sub" => x - y,
        "TruncateMod" => x % y,
        _ => panic!("{name} has no reference"),
    }
}

/// Runs every operator of `dtype` on every pair of `values`, and gives `check` each result.
/// One kernel that picks the operator by number builds far faster than one kernel each.
fn for_each_result<T: Element>(values: &[T], mut check: impl FnMut(&str, T, T, T)) {
    let (n, dtype) = (values.len(), T::DTYPE);
    let defined =
        |operator: &&Operator| operator.result_type(dtype).is_some() && !special::covers(operator.name());
    let operators: Vec<&Operator> = Operator::all().iter().filter(defined).collect();
    for batch in operators.chunks(32) {
        let choose = |rest: String, (number, operator): (usize, &&Operator)| {
            let arguments = match operator.name() {
                "Pow" if !dtype.to_string().starts_with("float") => "a, b & 63",
                _ => ["a", "a, b"][operator.arity() - 1],
            };
            format!("where(c == {number}, {dtype}({}({arguments})), {rest})", operator.name())
        };
        let numbers =
            HostArray::new(&(0..batch.len() as i32).collect::<Vec<_>>(), &[batch.len(), 1, 1]).unwrap();
        let text = batch.iter().enumerate().fold("a".to_owned(), choose);
        let results =
            eval(&compute(), &text, &[&HostArray::new(values, &[n, 1]).unwrap(), &host(values), &numbers]);
        for (at, result) in results.unwrap().to_vec().unwrap().into_iter().enumerate() {
            check(batch[at / n / n].name(), values[at / n % n], values[at % n], result);
        }
    }
}

pub fn close(found: f64, expected: f64, tolerance: f64) -> bool {
    let near = expected.is_finite() && (found - expected).abs() <= tolerance * (expected.abs() + 0.01);
    near || found == expected || (found.is_nan() && expected.is_nan())
}

#[test]
fn float_operators_match_the_standard_library() {
    let values = [
        0.0,
        0.25,
        0.5,
        -0.5,
        1.0,
        -1.0,
        1.5,
        2.5,
        -2.5,
        3.0,
        7.0,
        -21.0,
        f32::INFINITY,
        -f32::INFINITY,
        f32::NAN,
    ];
    let check = |name: &str, x: f64, y: f64, found: f64, tolerance: f64| {
        let expected = plain_float(name, x, y).unwrap_or_else(|| panic!("{name} has no reference"));
        assert!(close(found, expected, tolerance), "{name}({x}, {y}) gave {found}, not {expected}");
    };
    for_each_result(&values, |name, x, y, found| check(name, x.into(), y.into(), found.into(), 1e-5));
    for_each_result(&values.map(f64::from), |name, x, y, found| check(name, x, y, found, 1e-12));
}

#[test]
fn integer_operators_wrap_and_never_trap() {
    macro_rules! check {
        ($($t:ty),*) => {$(
            let values = [1, 2, 3, 7, 31, 32, 64, 100, -1, -2, -7, <$t>::MAX as i128, <$t>::MAX as i128 + 1];
            let values: Vec<$t> = values.into_iter().map(|value| value as $t).filter(|&value| value != 0).collect();
            for_each_result(&values, |name, x, y, found| {
                let expected = plain_integer(name, x.into(), y.into(), <$t>::BITS) as $t;
                assert_eq!(found, expected, "{name}({x}, {y}) in {}", <$t>::DTYPE);
            });
        )*};
    }
    check!(i32, i64, u8, u64);
}

#[test]
fn bool_operators_follow_their_truth_tables() {
    for_each_result(&[false, true], |name, x, y, found| {
        let table = [
            ("Equal", x == y),
            ("NotEqual", x != y),
            ("LogicalAnd", x & y),
            ("LogicalOr", x | y),
            ("LogicalNot", !x),
        ];
        assert!(table.contains(&(name, found)), "{name}({x}, {y})");
    });
}

#[test]
fn the_table_has_46_unary_and_35_binary_operators() {
    let count = |arity| Operator::all().iter().filter(|operator| operator.arity() == arity).count();
    assert_eq!((count(1), count(2)), (46, 35));
    assert_eq!(Operator::named("population_count").unwrap().result_type(DType::Int64), Some(DType::UInt8));
}

#[test]
fn every_length_is_computed_to_its_end() {
    let compute = compute();
    for len in lengths(13) {
        let x: Vec<i32> = (1..=len as i32).collect();
        let (a, b) = (vector(&compute, &x), vector(&compute, &vec![3; len]));
        let run = |name| compute.map(Operator::named(name).unwrap(), &[&a, &b]).unwrap();
        assert_eq!(run("FloorDiv").to_vec::<i32>().unwrap(), x.iter().map(|x| x / 3).collect::<Vec<_>>());
        assert_eq!(run("Less").to_vec::<bool>().unwrap(), x.iter().map(|&x| x < 3).collect::<Vec<_>>());
    }
}

#[test]
fn broadcasting_matches_index_arithmetic_in_pieces_of_any_size() {
    let (mut compute, mut rng) = (compute(), Rng::with_seed(8));
    for _ in 0..40 {
        let full: Vec<usize> =
            (0..rng.usize(..=4)).map(|_| [0, 1, 2, 3, 3, 4, 5, 5, 7][rng.usize(..9)]).collect();
        let shapes: [Vec<usize>; 2] = [0, rng.usize(..=full.len())].map(|skip| {
            full[skip..].iter().map(|&length| if rng.u8(..3) == 0 { 1 } else { length }).collect()
        });
        let padded = shapes.clone().map(|shape| [vec![1; full.len() - shape.len()], shape].concat());
        let shape: Vec<usize> =
            padded[0].iter().zip(&padded[1]).map(|(&a, &b)| if a == 1 { b } else { a }).collect();
        let source = |own: &[usize], mut place: usize| {
            let (mut offset, mut stride) = (0, 1);
            for (length, own) in shape.iter().zip(own).rev() {
                (offset, stride, place) =
                    (offset + place % length % own * stride, stride * own, place / length);
            }
            offset as i32
        };
        let expected: Vec<i32> = (0..shape.iter().product())
            .map(|place| source(&padded[0], place) * 10_000 + source(&padded[1], place))
            .collect();
        let [a, b] = shapes.map(|shape| {
            HostArray::new(&(0..shape.iter().product::<usize>() as i32).collect::<Vec<_>>(), &shape).unwrap()
        });
        for bytes in [0, 24, 100, 1 << 20] {
            compute = compute.with_chunk_size(bytes);
            let found = eval(&compute, "a * 10000 + b", &[&a, &b]).unwrap();
            assert_eq!(found, HostArray::new(&expected, &shape).unwrap(), "{a:?} with {b:?}, {bytes} bytes");
        }
    }
}

#[test]
fn a_fault_names_its_first_element() {
    let mut divisors = vec![1; 5000];
    (divisors[3001], divisors[4000]) = (0, 0);
    let (x, y) = (host(&vec![1; 5000]), host(&divisors));
    for name in ["Div", "FloorDiv", "FloorMod", "TruncateDiv", "TruncateMod"] {
        assert_fails(map(name, &[&x, &y]), "integer division by zero at element 3001");
    }
    assert_fails(eval(&compute().with_chunk_size(4000), "a // b", &[&x, &y]), "at element 3001");
    assert_fails(map("Pow", &[&host(&[2, 2]), &host(&[0, -1])]), "negative power at element 1");
}

#[test]
fn misfits_are_refused() {
    let (floats, ints) = (host(&[1f32, 2.0]), host(&[1, 2]));
    assert_fails(map("Add", &[&floats, &ints]), "Add needs operands of one type, not float32 and int32");
    assert_fails(map("Add", &[&floats, &host(&[1f32; 3])]), "the shapes (2,) and (3,) do not broadcast");
    assert_fails(map("Add", &[&floats]), "Add takes two arrays, not 1");
    assert_fails(map("Sin", &[&ints]), "Sin takes floats, not int32");
    assert_fails(map("Invert", &[&host::<f32>(&[])]), "Invert takes integers, not float32");
    assert_fails(map("Sigmod", &[&floats]), "the nearest is `Sigmoid`");
}

#[test]
fn threads_share_one_compute() {
    let (compute, add) = (&compute(), Operator::named("Add").unwrap());
    std::thread::scope(|scope| {
        for step in 1..=4 {
            scope.spawn(move || {
                let (increment, mut sum) = (vector(compute, &[step; 100]), vector(compute, &[0; 100]));
                for _ in 0..600 {
                    sum = compute.map(add, &[&sum, &increment]).unwrap();
                }
                assert_eq!(sum.to_vec::<i32>().unwrap(), [600 * step; 100]);
            });
        }
    });
}
