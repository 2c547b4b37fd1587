# %%
from aleator.report.papers import joint, limits

# %% [markdown]
# The HVBLL paper estimates its noise prior from the training rows. This study corrupts those rows
# as the Winsorization paper does, and follows the damage to the prior and to the predictions.

# %%
priors = joint.priors(results.noise)
show(joint.findings(results.scores, priors))

# %%
show(joint.figures(results.scores, priors))

# %%
show(limits.choice_table(results.scores, ["limit", "nll", "r2", "coverage_90"]))
