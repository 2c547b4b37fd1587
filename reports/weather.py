# %%
from aleator.report.papers import weather
from aleator.report.sections import answer, cases, diagnostics

# %% [markdown]
# Models see the month, latitude and longitude. The year, day and hour are hidden, so the weather
# is noise.

# %%
show(answer.answer(results.scores), weather.mean_map(results))

# %%
show(weather.noise_maps(results))

# %%
show(cases.by_size(results.scores, "era5"))

# %%
show(diagnostics.calibration(results.scores), diagnostics.learning_curves(results.scores))
