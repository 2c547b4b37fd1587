# %%
from aleator.report.papers import parts

# %% [markdown]
# Aleator's own models, each fitted again with one part taken out.

# %%
show(parts.contributions(results.scores))
