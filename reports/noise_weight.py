# %%
from aleator.report.papers import noise_weight

# %% [markdown]
# The noise prior pulls HVBLL's learned noise towards one level. The paper applies it to every row,
# as the largest weight here does, and Aleator to as many as `noise_prior_rows`, which by default it
# chooses on held-out training rows.

# %%
show(noise_weight.weights(results))
