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
# Aleator's own models, each fitted again with one part taken out.

# %%
show(parts.contributions(results.scores))
