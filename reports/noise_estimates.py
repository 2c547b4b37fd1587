# %%
from aleator.report.papers import noise_estimates

# %% [markdown]
# Algorithm 1 takes the variance within groups of similar rows for the noise. Here it meets
# generated data with known noise, beside the noise that a fitted model learns.

# %%
found, typical = noise_estimates.estimates(results)
show(noise_estimates.claim(found, typical))

# %%
show(noise_estimates.ratio_figure(found), noise_estimates.estimates_table(found))
