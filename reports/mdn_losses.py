# %% tags=["parameters"]
plan = ""
study = ""
scores = []
noise = []

# %%
from aleator.report.page.blocks import show
from aleator.report.papers import probabilistic
from aleator.report.results import StudyResults

results = StudyResults.load(plan, study, scores, noise)

# %% [markdown]
# One mixture density network, trained under each loss of the Winsorization paper's appendix A.

# %%
show(probabilistic.losses(results.scores))
