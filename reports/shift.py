# %%
from aleator.report.sections import breadth, diagnostics

# %% [markdown]
# Every model is fitted to the same rows of each table, and tested away from them. CRPS judges the
# whole predicted distribution, and coverage whether its intervals widen enough there.

# %%
show(breadth.ranking(results.scores))

# %%
show(breadth.coverage(results.scores))

# %%
if not results.scores.empty:
    show(diagnostics.calibration(results.scores))
