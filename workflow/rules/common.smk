import subprocess
from functools import cache

from aleator.study.planning.resources import FIXED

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


def script_of(name):
    """As a function, in whose result Snakemake takes no braces for wildcards."""
    return lambda wildcards: command(name)


# Snakemake quotes each word for the shell at hand, and the rest suits bash and cmd.exe alike.
RUN_SCRIPT = "{params.script:q} {output.made:q} > {log:q} 2>&1"


def hashed_inputs(paths, data):
    """Inputs whose age does not matter, since their content is in the output's name.

    That does not hold for data that is only hashed once it has arrived. Users' own files are left
    out: planning has read them, and Snakemake would take braces in their names for wildcards.
    """
    made = [path for path in paths if path.parent.parent in (RESULTS, RESULTS / "pieces")]
    return [ancient(path) if data.pinned else path for path in made]


def variants_of(cells):
    datasets = {cell.variant.dataset for cell in cells}
    ordered = sorted(datasets, key=plan.variants_path)
    return [path for each in ordered for path in hashed_inputs([plan.variants_path(each)], each)]


def study_of(wildcards):
    return plan.studies[wildcards.study]


def needs(request):
    """A cluster job's resources, from a Request or a function of the wildcards that gives one.

    Each retry doubles the memory, and the time up to the limit.
    """
    site = plan.config.cluster

    def of(wildcards):
        return request(wildcards) if callable(request) else request

    def at_site(name):
        return lambda wildcards: site.resources(plan.config.asks_for_gpus and of(wildcards).gpu)[
            name
        ]

    def runtime(wildcards, attempt):
        return min(2 ** (attempt - 1) * of(wildcards).minutes, site.max_minutes)

    return {name: at_site(name) for name in site.resources(False)} | {
        "mem_mb": lambda wildcards, attempt: 2 ** (attempt - 1) * of(wildcards).megabytes,
        "runtime": runtime,
    }


def is_queued(wildcards):
    """Whether a download waits in the queue of the Climate Data Store."""
    request = plan.downloads[wildcards.file].request
    return bool(request) and request["source"] == "cds"


@cache
def training_request(tag):
    return plan.sizing.request(plan.batches[tag])


def prepared_from(wildcards):
    dataset = plan.datasets[wildcards.tag]
    return hashed_inputs(dataset.inputs.values(), dataset)


def piece_from(wildcards):
    piece = plan.pieces[wildcards.tag]
    return hashed_inputs([piece.file.path], piece)


def cut_from(wildcards):
    dataset = plan.variants[wildcards.tag][0].dataset
    return hashed_inputs([dataset.path], dataset)


def batch_of(wildcards):
    return plan.batches[wildcards.tag]
