# The HVBLL paper's own network and epochs on its 19 small UCI variants: about three core-hours.
studies: [paper_size]
