# %%
from aleator.report.papers import limits

# %% [markdown]
# The Winsorization paper adds noise to every row. Faults in real data are rarer, so here only a
# share of the rows gets any.

# %%
show(limits.by_fraction(results.scores))
