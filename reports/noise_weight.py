# %% tags=["parameters"]
plan = ""
study = ""
scores = []
noise = []

# %%
from aleator.report.page.blocks import show
from aleator.report.papers import noise_weight
from aleator.report.results import StudyResults

results = StudyResults.load(plan, study, scores, noise)

# %% [markdown]
# The noise prior pulls HVBLL's learned noise towards one level. The paper applies it to every row,
# as the largest weight here does, and Aleator to as many as `noise_prior_rows`.

# %%
show(noise_weight.weights(results))
