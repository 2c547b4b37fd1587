# %%
from aleator.report.papers import probabilistic

# %% [markdown]
# One mixture density network, trained under each loss of the Winsorization paper's appendix A.

# %%
show(probabilistic.losses(results.scores))
