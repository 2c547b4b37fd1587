# %%
from aleator.report.papers import probabilistic

# %% [markdown]
# No noise is added here. Rows are split 70, 10 and 20 % for training, validation and test, and
# tables are numbered as in the Winsorization paper.

# %%
show(probabilistic.findings(results.scores), probabilistic.tables(results.scores))
