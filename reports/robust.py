# %%
from aleator.report.papers import parts

# %% [markdown]
# Standard Cauchy noise is added to every training row. No model is told where, and none is given a
# limit.

# %%
show(parts.under_noise(results.scores))
