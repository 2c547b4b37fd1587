# %% tags=["parameters"]
plan = ""
study = ""
scores = []
noise = []

# %%
from aleator.report.page.blocks import show
from aleator.report.papers import limits
from aleator.report.results import StudyResults

results = StudyResults.load(plan, study, scores, noise)

# %% [markdown]
# The Winsorization paper adds noise to every row. Faults in real data are rarer, so here only a
# share of the rows gets any.

# %%
show(limits.by_fraction(results.scores))
