"""Write feature matrices."""

from argparse import ArgumentParser, Namespace

from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_table
from aesfeat.support.progress import counting


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_out(parser, "aesfeat-features")
    formats = ["parquet", "csv", "npz", "libsvm", "skll"]
    parser.add_argument("--format", choices=formats, default="parquet")


def run(args: Namespace) -> None:
    from aesfeat.featurizers.extract import fitted_features
    from aesfeat.featurizers.matrices import MATRICES, write_matrices

    paths = inputs.input_paths(args)
    MATRICES.check(args.out, paths)
    corpus = inputs.corpus_from(args)
    catalog = inputs.catalog_from(args)
    workspace, seed = inputs.workspace_from(args), args.seed or 0
    with counting() as work:
        features = fitted_features(corpus, args.features, catalog, args.encoder, seed, workspace)
        with MATRICES.writing(args.out, paths) as staging:
            files = write_matrices(features, corpus, staging, args.format)["files"]
    rows = []
    for name in features.selection.names:
        own = [file for file in files if file["featurizer"] == name]
        widths = sorted({file["columns"] for file in own})
        measured = [work["measured", step] for step in features.cached_steps([name])]
        safe = "yes" if own[0]["safe_to_cross_validate"] else "NO: chosen with ratings"
        width = "-".join(f"{width:,}" for width in dict.fromkeys([widths[0], widths[-1]]))
        size = len(own), f"{sum(file['rows'] for file in own):,}", width
        rows.append([name, *size, work["fitted", name], f"{max(measured, default=0):,}", safe])
    counts = ["files", "rows", "columns", "new fits", "new rows"]
    print_table(["featurizer", *counts, "safe to cross-validate"], rows)
    if not work:
        print("Nothing was computed: everything came from the cache.")
    print(f"Wrote {args.out / 'manifest.json'}")
