# %%
from aleator.report.papers import crop_yield, probabilistic

# %% [markdown]
# Corn yields of counties in Minnesota and Illinois, from a year of daily weather. All years of a
# county fall on one side of the split. Tables and figures are numbered as in the Winsorization
# paper.

# %%
show(crop_yield.weather_finding(results), probabilistic.tables(results.scores))

# %%
show(crop_yield.bands(results))

# %%
show(crop_yield.maps(results))
