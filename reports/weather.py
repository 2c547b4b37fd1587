# %%
from aleator.report.papers import weather
from aleator.report.sections import answer, diagnostics

# %%
show(answer.answer(results.scores))

# %%
show(weather.sections(results))

# %%
show(diagnostics.calibration(results.scores), diagnostics.learning_curves(results.scores))
