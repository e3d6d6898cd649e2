//! `wuscan compute`.

mod args;
mod files;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use wuscan::ErrorKind;
use wuscan::compute::{Compute, DType, Expression, HostArray, Operator, SortOrder};

pub use args::Args;
use args::Operation;

use super::common::input;
use super::{Status, complain};

/// What an operation does with its input arrays. It returns an array for each output.
type Work<'a> = Box<dyn FnOnce(&Compute, &[&HostArray]) -> wuscan::Result<Vec<HostArray>> + 'a>;

pub(super) fn run(args: &Args) -> Result<Status> {
    let mut outputs = vec![args.output.as_deref().unwrap_or(Path::new("-"))];
    let (inputs, work): (Vec<PathBuf>, Work) = match &args.operation {
        Operation::Matmul { a, b, kernel } => (
            vec![a.clone(), b.clone()],
            Box::new(|compute, arrays| {
                let (a, b) = (compute.upload(arrays[0])?, compute.upload(arrays[1])?);
                Ok(vec![compute.matmul(&a, &b, (*kernel).into())?.download()?])
            }),
        ),
        Operation::Matvec { a, x, layout } => (
            vec![a.clone(), x.clone()],
            Box::new(|compute, arrays| {
                Ok(vec![compute.matvec_host(arrays[0], arrays[1], (*layout).into())?])
            }),
        ),
        Operation::Sort { keys, indices, descending, algorithm } => {
            outputs.extend(indices.as_deref());
            let order = if *descending { SortOrder::Descending } else { SortOrder::Ascending };
            let sort: Work = Box::new(move |compute, arrays| {
                let keys = compute.upload(arrays[0])?;
                if indices.is_none() {
                    return Ok(vec![compute.sort(&keys, order, (*algorithm).into())?.download()?]);
                }
                let (sorted, places) = compute.sort_with_indices(&keys, order, (*algorithm).into())?;
                Ok(vec![sorted.download()?, places.download()?])
            });
            (vec![keys.clone()], sort)
        }
        Operation::Map { operator: None, .. } => return list_operators(),
        Operation::Map { operator: Some(name), arrays, .. } => {
            let operator = Operator::named(name)?;
            (arrays.clone(), Box::new(move |compute, arrays| Ok(vec![compute.map_host(operator, arrays)?])))
        }
        Operation::Eval { expression, arrays } => {
            let expression = Expression::parse(expression).context("in the expression")?;
            let paths = paths_for(&expression, arrays)?;
            let eval: Work = Box::new(move |compute, arrays| {
                let named: Vec<_> = expression.names().zip(arrays.iter().copied()).collect();
                Ok(vec![compute.eval_host(&expression, &named)?])
            });
            (paths, eval)
        }
    };
    execute(args, &inputs, work, &outputs)
}

fn execute(args: &Args, inputs: &[PathBuf], work: Work, outputs: &[&Path]) -> Result<Status> {
    let started = Instant::now();
    let destinations = files::Destinations::create(outputs, inputs)?;
    // Opening a GPU takes as long as reading a gigabyte, so both happen at once.
    let (arrays, compute) = std::thread::scope(|scope| {
        let opening =
            scope.spawn(|| args.device.first().copied().map_or_else(Compute::new, Compute::on_device));
        (files::read_all(inputs), opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let (arrays, mut compute) = (arrays?, compute?);
    if let Some(bytes) = args.chunk_size {
        compute = compute.with_chunk_size(bytes);
    }
    let read = started.elapsed();

    let results = work(&compute, &arrays.iter().map(|array| &**array).collect::<Vec<_>>());
    let results = results.map_err(|error| match error.kind() {
        ErrorKind::Input if !inputs.is_empty() => {
            let names: Vec<String> = inputs.iter().map(|path| input(path).to_string()).collect();
            anyhow::Error::new(error).context(names.join(", "))
        }
        _ => error.into(),
    })?;
    let computed = started.elapsed();
    destinations.write(&results)?;

    if args.stats {
        let [read, computing, writing] =
            [read, computed - read, started.elapsed() - computed].map(|t| t.as_secs_f64());
        let _ = writeln!(
            std::io::stderr(),
            "computed on {}\nread and open the device  {read:.3} s\nbuild, transfer, compute  {computing:.3} s\n\
             write                     {writing:.3} s",
            compute.device()
        );
    }
    Ok(Status::Success)
}

/// The file for each of the expression's names, from `NAME=FILE` arguments.
fn paths_for(expression: &Expression, arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut named: Vec<(String, PathBuf)> = Vec::new();
    for argument in arguments {
        let Some((name, path)) = files::split_name(argument) else {
            bail!("expected NAME=FILE, such as a=a.npy, found `{}`", argument.display());
        };
        if named.iter().any(|known| known.0 == name) {
            bail!("two arrays have the name `{name}`");
        }
        named.push((name, path));
    }
    let find = |name: &str| {
        let path = named.iter().find(|known| known.0 == name).map(|known| known.1.clone());
        path.with_context(|| format!("no array has the name `{name}`; add {name}=FILE"))
    };
    let paths = expression.names().map(find).collect::<Result<_>>()?;
    for (name, _) in named.iter().filter(|known| expression.names().all(|used| used != known.0)) {
        complain(format_args!("warning: the expression does not use the array `{name}`"));
    }
    Ok(paths)
}

fn list_operators() -> Result<Status> {
    use DType::{Bool, Float32, Float64, Int32, Int64, UInt8, UInt32, UInt64};
    let mut out = std::io::stdout().lock();
    for operator in Operator::all() {
        let types = [Float32, Float64, Int32, Int64, UInt8, UInt32, UInt64, Bool].into_iter();
        let types: Vec<_> =
            types.filter(|&t| operator.result_type(t).is_some()).map(|t| t.to_string()).collect();
        let arguments = if operator.arity() == 1 { "x" } else { "x y" };
        writeln!(out, "{:<18} {arguments:<4} {}", operator.name(), types.join(" "))?;
    }
    Ok(Status::Success)
}
