# %%
from aleator.report.sections import answer, cases, diagnostics
from aleator.report.sections.noise import noise_table

# %% [markdown]
# Every model is fitted to the same training rows and scored on the same test rows. A case is one
# data set at one size, perhaps with some inputs hidden from the models, which turns their effect
# into noise.

# %%
show(answer.answer(results.scores), answer.leaderboard(results.scores))

# %%
show(diagnostics.calibration(results.scores), diagnostics.learning_curves(results.scores))

# %% [markdown]
# ### Case by case

# %%
show(cases.smallest(results.scores), cases.case_table(results.scores, "nll"))
show(cases.case_table(results.scores, metric, folded=True) for metric in ("crps", "mae"))

# %%
show(cases.beside_published(results.scores))

# %% [markdown]
# ### Noise levels

# %%
show(noise_table(results.noise))
