# Section 4.4 of the HVBLL paper. Studies that a config leaves out are left out here too.
title: All real data sets
notebook: summary
summarises: [uci]
