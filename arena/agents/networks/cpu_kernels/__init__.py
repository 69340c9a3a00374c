"""Small perceptrons on the CPU, as compiled loops over the weights that torch holds.

At these sizes torch spends most of its time between the products, and its BLAS leaves half of an
AMD processor's width unused.
"""
