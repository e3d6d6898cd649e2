//! The special functions against a table of values that reaches each of their branches.

use wuscan::compute::HostArray;

use crate::elementwise::close;
use crate::{compute, eval, host};

fn table() -> Vec<(&'static str, [f64; 3])> {
    let parse = |line: &'static str| {
        let words: Vec<&str> = line.split(' ').collect();
        (words[0], [1, 2, 3].map(|word| words[word].parse().unwrap()))
    };
    include_str!("special_values.txt").lines().skip(1).map(parse).collect()
}

pub fn covers(operator: &str) -> bool {
    table().iter().any(|row| row.0 == operator)
}

#[test]
fn special_functions_match_the_table() {
    let (compute, table) = (compute(), table());
    let mut names: Vec<&str> = table.iter().map(|row| row.0).collect();
    names.sort_unstable();
    names.dedup();
    for name in names {
        let rows: Vec<[f64; 3]> = table.iter().filter(|row| row.0 == name).map(|row| row.1).collect();
        let [x, y]: [HostArray; 2] =
            [0, 1].map(|column| host(&rows.iter().map(|row| row[column]).collect::<Vec<_>>()));
        for (dtype, tolerance) in [("float32", 2e-5), ("float64", 1e-12)] {
            let binary = wuscan::compute::Operator::named(name).unwrap().arity() == 2;
            let second = if binary { format!(", {dtype}(b)") } else { String::new() };
            let results = eval(&compute, &format!("float64({name}({dtype}(a){second}))"), &[&x, &y]).unwrap();
            for (found, [x, y, expected]) in results.to_vec::<f64>().unwrap().into_iter().zip(&rows) {
                // Scaling both makes the tolerance relative, however small the value.
                let scale = if expected.is_normal() { expected.abs() } else { 1.0 };
                assert!(
                    close(found / scale, expected / scale, tolerance),
                    "{dtype} {name}({x}, {y}): {found}, not {expected}"
                );
            }
        }
    }
}
