# %%
from aleator.report.papers import advantage, paper_size
from aleator.report.sections import cases

# %% [markdown]
# The HVBLL paper's main comparison, with its own network and epochs and no early stopping, on the
# smallest samples of its UCI tables. NLL is the negative log likelihood of test rows; lower is
# better.

# %%
show(advantage.claims(results), paper_size.shorter(results.scores))

# %%
show(paper_size.beside(results.scores), cases.case_table(results.scores, "nll", folded=True))
