"""One model of a fit's held-out errors, from whose draws every answer comes.

    error = the effects of a batch, of an unseen label and of drift + width(x) × noise

Errors are on the link's scale, in units of the spread that the fitted model gave each row.
"""
