# %%
from aleator.report.sections import answer, coverage, diagnostics, learned, own_table

# %% [markdown]
# Every score comes from rows that the model had not seen.

# %%
whole = own_table.full_size(results.scores)
show(own_table.doubts(results))
show(own_table.advice(results), answer.answer(whole, own_table.best_label(results)))

# %%
held_out = own_table.held_out(results)
show(learned.censoring(results, held_out))

# %%
show(answer.leaderboard(whole), diagnostics.calibration(whole))

# %% [markdown]
# ### What the model learned

# %%
show(learned.learned(results, held_out))

# %% [markdown]
# ### Where the intervals fail

# %%
show(coverage.where_it_fails(results.table(whole["key"].iloc[0]), held_out))

# %% [markdown]
# ### Where the noise is large

# %%
show(own_table.noise(results, held_out))

# %% [markdown]
# ### Whether more data would help

# %%
show(own_table.more_data(results), diagnostics.learning_curves(results.scores))

# %% [markdown]
# ### Outliers

# %%
show(own_table.outliers(results, held_out))

# %% [markdown]
# ### What was read

# %%
show(own_table.what_was_read(results))
