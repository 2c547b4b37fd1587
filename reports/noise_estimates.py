# %% tags=["parameters"]
plan = ""
study = ""
scores = []
noise = []

# %%
from aleator.report.page.blocks import show
from aleator.report.papers import noise_estimates
from aleator.report.results import StudyResults

results = StudyResults.load(plan, study, scores, noise)

# %% [markdown]
# Algorithm 1 takes the variance within groups of similar rows for the noise. Here it meets
# generated data with known noise, beside the noise that a fitted model learns.

# %%
found = noise_estimates.estimates(results)
show(noise_estimates.claim(found))

# %%
show(noise_estimates.ratio_figure(found), noise_estimates.estimates_table(found))
