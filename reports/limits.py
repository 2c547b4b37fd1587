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
# Standard Cauchy noise is added to the training and validation rows, in the target, the inputs or
# both. Winsorization clips each noisy column at its training quantiles. The untouched test set has
# no noise, and the contaminated one has it too. Tables and figures are numbered as in the
# Winsorization paper.

# %%
show(limits.claims(results.scores))

# %%
show(limits.tables(results.scores))

# %%
show(limits.figures(results.scores))
