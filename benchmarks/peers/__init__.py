"""How other libraries get gblur's pictures. Kernels, maps and masks are made before the timing."""
