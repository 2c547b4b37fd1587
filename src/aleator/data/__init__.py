"""Sources, the tables read from them, and the variants that models train on."""
