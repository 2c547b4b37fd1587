# %%
from aleator.report.papers import fair_rivals

# %% [markdown]
# `auto` warps skewed inputs, and keeps copies of a row together when it holds rows out. Here its
# strongest rivals get both.

# %%
show(fair_rivals.comparison(results.scores))
