# %%
from aleator.report.papers import laminate
from aleator.report.sections import answer, cases, diagnostics

# %% [markdown]
# A carbon fibre plate with a hole is compressed. Models see the hole's position and radius. The
# angles of the plies are hidden, so their effect is noise.

# %%
show(answer.answer(results.scores), laminate.failure_map(results))

# %%
show(laminate.margin_map(results))

# %%
show(cases.by_size(results.scores, "laminate"))

# %%
show(diagnostics.calibration(results.scores), diagnostics.learning_curves(results.scores))
