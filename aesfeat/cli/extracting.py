"""`aesfeat extract`."""

from argparse import Namespace

from aesfeat.cli import inputs
from aesfeat.cli.printing import print_table
from aesfeat.featurizers.export import write_matrices
from aesfeat.featurizers.extract import fitted_features
from aesfeat.support.files import check_output_folder, output_folder
from aesfeat.support.tally import counting


def run_extract(args: Namespace) -> None:
    paths = inputs.input_paths(args)
    check_output_folder(args.out, paths, "features")
    corpus = inputs.corpus_from(args)
    catalog = inputs.catalog_from(args)
    workspace = inputs.workspace_from(args)
    with counting() as work:
        features = fitted_features(
            corpus, args.features, catalog, args.encoder, args.seed or 0, workspace
        )
        with output_folder(args.out, paths, "features") as staging:
            files = write_matrices(features, corpus, staging, args.format)["files"]
    rows = []
    for name in features.selection.names:
        own = [file for file in files if file["featurizer"] == name]
        widths = sorted({file["columns"] for file in own})
        measured = [work["measured", step] for step in features.cached_steps([name])]
        rows.append(
            [
                name,
                len(own),
                f"{sum(file['rows'] for file in own):,}",
                "-".join(f"{width:,}" for width in dict.fromkeys([widths[0], widths[-1]])),
                work["fitted", name],
                f"{max(measured, default=0):,}",
                "yes" if own[0]["safe_to_cross_validate"] else "NO: chosen with ratings",
            ]
        )
    header = [
        "featurizer",
        "files",
        "rows",
        "columns",
        "new fits",
        "new rows",
        "safe to cross-validate",
    ]
    print_table(header, rows)
    if not work:
        print("Nothing was computed: everything came from the cache.")
    print(f"Wrote {args.out / 'manifest.json'}")
