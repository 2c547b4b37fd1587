import subprocess

RESULTS = plan.results
LOGS = RESULTS / "logs"


wildcard_constraints:
    tag="[0-9a-f]+",
    study="[^/]+",
    file="[^/]+",


def command(script):
    """A rule's script with the plan. The file to make follows."""
    # -P keeps the scripts off Python's path, where they would hide users' files of their names.
    return [sys.executable, "-P", str(ROOT / "scripts" / f"{script}.py"), str(plan.path)]


def keyed(paths, data):
    """Inputs whose age does not matter, since their content is in the output's name.

    That does not hold for data that is only hashed once it has arrived. Users' own files are left
    out: planning has read them, and Snakemake would take braces in their names for wildcards.
    """
    made = [path for path in paths if path.parent.parent in (RESULTS, RESULTS / "pieces")]
    return [ancient(path) if data.pinned else path for path in made]


def variants_of(cells):
    datasets = {cell.variant.dataset for cell in cells}
    ordered = sorted(datasets, key=plan.variants_path)
    return [path for each in ordered for path in keyed([plan.variants_path(each)], each)]


def study_of(wildcards):
    return plan.studies[wildcards.study]


def needs(megabytes, minutes, gpu=lambda wildcards: False):
    """A rule's resources, each a number or a function of the wildcards. Retries double them."""
    site = plan.config.cluster

    def growing(amount):
        return lambda wildcards, attempt: 2 ** (attempt - 1) * (
            amount(wildcards) if callable(amount) else amount
        )

    def by_kind(with_gpu, without):
        return lambda wildcards: with_gpu if plan.config.gpus and gpu(wildcards) else without

    return {
        "mem_mb": growing(megabytes),
        "runtime": growing(minutes),
        "slurm_account": by_kind(*[site.account and str(site.account)] * 2),
        "slurm_partition": by_kind(site.gpu_partition or site.partition, site.partition),
        "gpu": by_kind(1, None),
        "gpu_model": by_kind(site.gpu_model, None),
    }


def prepared_from(wildcards):
    dataset = plan.datasets[wildcards.tag]
    return keyed(dataset.inputs.values(), dataset)


def piece_from(wildcards):
    piece = plan.pieces[wildcards.tag]
    return keyed([piece.file.path], piece)


def cut_from(wildcards):
    dataset = plan.variants[wildcards.tag][0].dataset
    return keyed([dataset.path], dataset)


def batch_of(wildcards):
    return plan.batches[wildcards.tag]
