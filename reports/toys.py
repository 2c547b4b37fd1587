# %%
from aleator.report.papers import toys

# %% [markdown]
# Generated data, on which the true mean and noise are known: Eq. 28 to 31 of the HVBLL paper.

# %%
show(toys.claim(results))

# %%
show(toys.fits_figure(results), toys.noise_fit_table(results))
