# %%
from aleator.report.papers import clipping_claims, limits

# %% [markdown]
# Standard Cauchy noise is added to the training and validation rows, in the target, the inputs or
# both. Winsorization clips each noisy column at its training quantiles. The untouched test set has
# no noise, and the contaminated one has it too. Tables and figures are numbered as in the
# Winsorization paper.

# %%
show(clipping_claims.claims(results.scores))

# %%
show(limits.tables(results.scores))

# %%
show(limits.figures(results.scores))
