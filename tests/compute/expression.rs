//! The syntax and types of `eval`.

use wuscan::compute::{DType, Expression, HostArray, Operator};

use crate::{assert_fails, compute, eval, host};

#[test]
fn precedence_is_pythons() {
    let cases = [
        ("1 + 2 * 3 - 4 - 5", -2),
        ("-2 ** 2", -4),
        ("2 ** 3 ** 2", 512),
        ("-7 // 2 * 2 + -7 % 2", -7),
        ("1 << 2 + 1 | 1 ^ 3 & 2", 11),
        ("~5 + +0x1e+1_000", 1024),
        ("int64(not 1 > 2 and 2 < 1 or 3 == 1 | 2)", 1),
        ("int64(2 ** -1.0 * 1e+1 + .5 + 7 / 2)", 9),
        ("Floor_Mod(max(3, 8), 5)", 3),
    ];
    let compute = compute();
    for (text, expected) in cases {
        assert_eq!(
            eval(&compute, text, &[]).unwrap(),
            HostArray::new::<i64>(&[expected], &[]).unwrap(),
            "{text}"
        );
    }
}

#[test]
fn numbers_take_the_type_of_the_arrays() {
    let (compute, floats, ints) = (compute(), host(&[1f32, -3.0]), host(&[1, -3]));
    let run = |text| eval(&compute, text, &[&floats, &ints]).unwrap();
    assert_eq!(run("a * (1 / 2) + (1 << 2) * sqrt(4)"), host(&[8.5f32, 6.5]));
    assert_eq!(run("b * 2 + -2147483648"), host(&[i32::MIN + 2, i32::MAX - 5]));
    assert_eq!(run("b / 2"), host(&[0.5f64, -1.5]));
    assert_eq!(run("b > 0.5"), host(&[true, false]));
    assert_eq!(run("float32(b) * a"), host(&[1f32, 9.0]));
    assert_eq!(run("where(a > 0, 0.5, -inf)"), host(&[0.5f32, f32::NEG_INFINITY]));
    assert_eq!(run("~(a > 0) & (b < 0) ^ bool(b - 1)"), host(&[false, false]));
    assert_eq!(run("int32(a * 1e10)"), host(&[i32::MAX, i32::MIN]));
    assert_eq!(run("uint8(b) + 1"), host(&[2u8, 254]));
    assert_eq!(run("int32(1.5) + int32(3 / 2 * 2)").dtype(), DType::Int32);
    assert_fails(eval(&compute, "b + 2147483648", &[&floats, &ints]), "2147483648 does not fit int32");
    assert_fails(eval(&compute, "a * b", &[&floats, &ints]), "float32(...) converts");
    assert_fails(eval(&compute, "a ^ 2", &[&floats]), "`**` raises to a power");
    assert_fails(eval(&compute, "where(a, 1, 2)", &[&floats]), "must be bool");
    assert_fails(eval(&compute, "a + d", &[&floats]), "no array has the name `d`");
}

#[test]
fn where_runs_only_the_chosen_side() {
    let result = eval(&compute(), "where(b != 0, a // b, -1)", &[&host(&[6, 6]), &host(&[0, 3])]);
    assert_eq!(result.unwrap(), host(&[-1, 2]));
}

#[test]
fn fusing_changes_no_bit() {
    let (compute, mut rng) = (compute(), fastrand::Rng::with_seed(9));
    let [a, b] = [(); 2].map(|()| host(&(0..1000).map(|_| rng.f32() * 8.0 - 4.0).collect::<Vec<_>>()));
    let map =
        |name, operands: &[&HostArray]| compute.map_host(Operator::named(name).unwrap(), operands).unwrap();
    let unfused = map("Sigmoid", &[&map("Add", &[&map("Mul", &[&a, &b]), &host(&[1f32])])]);
    assert_eq!(eval(&compute, "sigmoid(a * b + 1)", &[&a, &b]).unwrap(), unfused);
}

#[test]
fn names_never_reach_the_kernel() {
    let (names, x) = (["kernel", "fault", "T", "x0", "größe"], host(&[2]));
    let sum =
        compute().eval_host(&Expression::parse(&names.join(" + ")).unwrap(), &names.map(|name| (name, &x)));
    assert_eq!(sum.unwrap(), host(&[10]));
}

#[test]
fn mistakes_are_named_with_their_column() {
    for (text, words) in [
        ("", "column 1: expected a number, a name or `(`, found the end"),
        ("a + * b", "column 5: expected a number"),
        ("(a + b", "column 7: expected `)`"),
        ("a b", "column 3: expected an operator, found `b`"),
        ("a; }", "column 2: unexpected `;`"),
        ("é + 1.2.3", "column 5: `1.2.3` is not a number"),
        ("0x", "`0x` is not a number"),
        ("a < b < c", "column 7: comparisons do not chain"),
        ("1 + sigmod(a)", "column 5: there is no operator `sigmod`; the nearest is `Sigmoid`"),
        ("flaot32(a)", "the nearest is `float32`"),
        ("pow(a)", "`pow` takes 2 arguments, not 1"),
        ("where(a, b)", "`where` takes 3 arguments, not 2"),
    ] {
        assert_fails(Expression::parse(text), words);
    }
}

#[test]
fn limits_are_stated_and_reachable() {
    assert_fails(Expression::parse(&"(".repeat(100)), "limited to 64 levels");
    assert_fails(Expression::parse(&"-".repeat(100)), "limited to 64 levels");
    assert_fails(Expression::parse(&"a+".repeat(100_000)), "limited to 1000 tokens");
    assert_fails(
        Expression::parse(&(0..65).map(|n| format!("+a{n}")).collect::<String>()),
        "limited to 64 arrays",
    );
    assert_eq!(eval(&compute(), &"+a".repeat(500), &[&host(&[1, 2])]).unwrap(), host(&[500, 1000]));
}
