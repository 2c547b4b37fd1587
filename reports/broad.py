# %%
from aleator.report.papers import parts
from aleator.report.sections import breadth, diagnostics

# %% [markdown]
# Every model is fitted to the same rows of each table. CRPS judges the whole predicted
# distribution, and is defined for skewed targets and for values that pile up.

# %%
show(breadth.ranking(results.scores))

# %%
show(breadth.beside_published(results.scores, results.study.published))

# %%
show(parts.contributions(results.scores), diagnostics.calibration(results.scores))
