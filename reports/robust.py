# %% tags=["parameters"]
plan = ""
study = ""
scores = []
noise = []

# %%
from aleator.report.page.blocks import show
from aleator.report.papers import parts
from aleator.report.results import StudyResults

results = StudyResults.load(plan, study, scores, noise)

# %% [markdown]
# Standard Cauchy noise is added to every training row. No model is told where, and none is given a
# limit.

# %%
show(parts.under_noise(results.scores))
