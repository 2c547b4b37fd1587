# %%
from aleator.report.papers import noise_prior

# %% [markdown]
# Generated data from Eq. 13 of the HVBLL paper, fitted under noise priors that are set by hand
# to be too small, about right and too large.

# %%
sweep = noise_prior.with_priors(results)
show(noise_prior.claims(results, sweep), noise_prior.sweep_figure(results, sweep))

# %%
show(noise_prior.fit_figures(results, sweep), noise_prior.epistemic_table(results, sweep))
