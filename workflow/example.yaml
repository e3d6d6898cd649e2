# Run from the project's root: snakemake -s workflow/Snakefile --configfile workflow/example.yaml --cores 2
command: scan
inputs: [samples/lambda.fa, samples/reads_1.fq.gz, samples/reads_2.fq.gz]
patterns: [samples/lambda-primers.tsv]
options: -m 2
format: tsv
output: results/hits.tsv
files_per_job: 1
