# The HVBLL paper's own network and epochs on its 19 small UCI variants: two to three core-hours.
studies: [paper_size]
