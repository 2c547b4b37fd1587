# %%
from aleator.report.papers import advantage, default
from aleator.report.sections import answer, diagnostics

# %% [markdown]
# The cases of the HVBLL paper's benchmark that this run has, or their stand-ins, taken together.

# %%
show(answer.answer(results.scores), default.findings(results.scores))
show(advantage.claims(results))

# %%
show(answer.leaderboard(results.scores), diagnostics.ranks(results.scores))

# %%
show(default.largest_sizes(results.scores))

# %% [markdown]
# ### HVBLL against each of the others

# %%
show(advantage.tables(results.scores))

# %% [markdown]
# ### Cost

# %%
show(diagnostics.cost(results.scores))
