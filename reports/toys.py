# %% tags=["parameters"]
plan = ""
study = ""
scores = []
noise = []

# %%
from aleator.report.page.blocks import show
from aleator.report.papers import toys
from aleator.report.results import StudyResults

results = StudyResults.load(plan, study, scores, noise)

# %% [markdown]
# Generated data, on which the true mean and noise are known: Eq. 28 to 31 of the HVBLL paper.

# %%
fits = toys.noise_fits(results)
show(toys.claim(results, fits))

# %%
show(toys.fits_figure(results), toys.noise_fit_table(fits))
