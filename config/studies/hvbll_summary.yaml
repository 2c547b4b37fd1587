# Section 4.4 of the HVBLL paper. Studies that a config leaves out are left out here too.
title: The HVBLL benchmark as a whole
notebook: summary
summarises: [uci, era5, ncep, laminate]
