# %% tags=["parameters"]
plan = ""
study = ""
scores = []
noise = []

# %%
from aleator.report.page.blocks import show
from aleator.report.papers import fair_rivals
from aleator.report.results import StudyResults

results = StudyResults.load(plan, study, scores, noise)

# %% [markdown]
# `auto` warps skewed inputs, and keeps copies of a row together when it holds rows out. Here its
# strongest rivals get both.

# %%
show(fair_rivals.comparison(results.scores))
