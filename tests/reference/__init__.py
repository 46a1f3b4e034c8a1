"""Float64 NumPy models of what gblur promises. They share no code with it."""
